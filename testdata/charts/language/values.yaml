million: 1000000
half: 0.5
words: [pear, apple, fig, apple]
nested: {b: {c: 1, d: [x, {e: null}]}, a10: "on", a9: "", text: "two\nlines\n", long: "0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789"}
