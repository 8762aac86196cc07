//! Parses the option string of `clBuildProgram`, as far as the binding needs to.

use std::path::PathBuf;

/// Options whose value may follow as a word of its own.
const TAKE_A_VALUE: [&str; 5] = ["-D", "-I", "-U", "-include", "-x"];

/// Splits the options into words. White space inside double quotes does not end a word.
fn words(options: &str) -> Vec<String> {
    let mut is_quoted = false;
    let ends_word = |letter: char| {
        is_quoted ^= letter == '"';
        letter.is_ascii_whitespace() && !is_quoted
    };
    let words = options.split(ends_word).filter(|word| !word.is_empty());
    words.map(|word| word.replace('"', "")).collect()
}

/// The last option, if it takes a value and has none.
pub fn lacking_its_value(options: &str) -> Option<&str> {
    options.split_ascii_whitespace().next_back().filter(|last| TAKE_A_VALUE.contains(last))
}

pub fn has_open_quote(options: &str) -> bool {
    options.matches('"').count() % 2 == 1
}

/// The paths given to each use of `option`, joined to it or as the next word.
pub fn paths(options: &str, option: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut words = words(options).into_iter();
    while let Some(word) = words.next() {
        match word.strip_prefix(option) {
            Some("") => found.extend(words.next().map(PathBuf::from)),
            Some(path) => found.push(path.into()),
            None => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_an_option_without_its_value() {
        assert_eq!(lacking_its_value("-w -I \t"), Some("-I"));
        assert_eq!(lacking_its_value("-D"), Some("-D"));
        assert_eq!(lacking_its_value("-I here -DX"), None);
        assert_eq!(lacking_its_value(""), None);
    }

    #[test]
    fn reads_paths_in_each_spelling() {
        let found = paths(r#"-Ione -D X=1 -I two -I "three four" -I"#, "-I");
        assert_eq!(found, ["one", "two", "three four"].map(PathBuf::from));
    }

    #[test]
    fn notices_an_open_quote() {
        assert!(has_open_quote(r#"-D X="a"#));
        assert!(!has_open_quote(r#"-D X="a b""#));
    }
}
