//! Holds one directive of a format, such as `%-8.2f`.

#[derive(Clone, Copy, Default)]
pub struct Directive {
    pub verb: char,
    pub width: usize,
    pub precision: Option<usize>,
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    /// The directive is `%#v`, which writes a value as Go source.
    pub is_go_syntax: bool,
}

impl Directive {
    pub fn plain() -> Directive {
        Directive {
            verb: 'v',
            ..Directive::default()
        }
    }

    pub fn pads_with_zeros(&self) -> bool {
        self.zero && !self.minus
    }

    /// Gives the sign to write before a number.
    pub fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative {
            "-"
        } else if self.plus {
            "+"
        } else if self.space {
            " "
        } else {
            ""
        }
    }
}
