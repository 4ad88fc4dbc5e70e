release=script
