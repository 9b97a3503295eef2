use super::*;

fn doubt(source: &str) -> Option<String> {
    parse(source).doubt.map(|doubt| doubt.reason)
}

fn words(source: &str) -> Vec<String> {
    match &parse(source).tree[0].first.commands[0].form {
        Form::Simple { words, .. } => words.iter().map(|word| word.literal().unwrap()).collect(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn quotes_are_removed_as_bash_removes_them() {
    for (source, expected) in [
        (r#"a"b c"'d'\ e"#, "ab cd e"),
        (r#""\a\$\"\\""#, r#"\a$"\"#),
        (r"$'\x41\101\u00e9\'\q'", r"AAé'\q"),
        (r"$'a\0b'c", "ac"),
        ("a\\\nb", "ab"),
        ("'a\\\nb'", "a\\\nb"),
        (r#"{}"a b""#, "{}a b"),
        ("a#b", "a#b"),
        ("\"\"", ""),
    ] {
        assert_eq!(words(source), [expected], "{source}");
    }
}

#[test]
fn ordinary_bash_raises_no_doubt() {
    for source in [
        "",
        "# only a comment",
        "a && b || ! c | d |& e & f; g\n",
        "if a; then b; elif c; then d; else e; fi >o 2>&1",
        "for ((i = 0; i < 3; i++)); do :; done; for x; do :; done; while :; do :; done <f",
        "case $x in (a|b) c ;; d) ;& *) e ;;& esac",
        "f() { :; }; function g { :; }; function h() ( : )",
        "[[ ! ( a < b ) && $x =~ ^(a|b c)$ || $y == @(a|b) ]]",
        "a=(1 [2]=b); declare -A m=([k]=v); m[\"k\"]+=1; echo ${#a[@]} ${!a[@]} ${x:-'}'} \"${x//$'\\n'/ }\"",
        "cat <<A <<-'B' | wc\n$(x)\nA\n\t)\n\tB\n",
        "find . -exec a \\{} \\; {fd}<f 3<&- <(b)",
    ] {
        assert_eq!(doubt(source), None, "{source}");
    }
}

#[test]
fn broken_or_ambiguous_text_is_doubted() {
    for source in [
        "echo (x)",
        "a &&",
        "a | | b",
        "echo 'x",
        "echo \"x",
        "echo `x",
        "echo $(a",
        "echo $(fi)",
        "{ a }",
        "a;;",
        "; a",
        "if a; fi",
        "cat <<A\nx",
        "cat =(a)",
        "echo *(e:a:)",
        "echo ${ a; }",
        "echo ${!x:-y}",
        "echo ${x@P}",
        "a\0b",
        "a >&-b",
    ] {
        assert!(doubt(source).is_some(), "{source}");
    }
}

#[test]
fn what_precedes_an_error_is_kept() {
    assert_eq!(words("first && echo 'unclosed"), ["first"]);
}

#[test]
fn deep_nesting_names_its_limit() {
    for opener in ["(", "{ ", "$(", "${a:-", "$((", "\"$(", "if ", "f() ", "coproc ", "a=($(", "${a["] {
        let source = opener.repeat(50_000);
        assert!(doubt(&source).is_some(), "{opener}");
    }
    assert!(doubt(&"{ ".repeat(500)).unwrap().contains("nesting"));
}
