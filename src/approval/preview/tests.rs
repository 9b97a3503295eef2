use super::*;

/// The preview as text, with what is marked between `«` and `»`.
fn drawn(blocks: &[Block]) -> String {
    let mut text = String::new();
    for block in blocks {
        let note = block.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        text += &format!("# {}{note}\n", block.title.as_deref().unwrap_or("-"));
        for line in &block.lines {
            text += line.kind.sign();
            for Segment { text: piece, marked } in &line.segments {
                text += &if *marked { format!("«{piece}»") } else { piece.clone() };
            }
            text += "\n";
        }
    }
    text
}

fn request(tool: &str, arguments: Value) -> Request {
    Request { tool: tool.into(), server: None, arguments }
}

fn shown(tool: &str, arguments: Value) -> String {
    drawn(&of_request(&request(tool, arguments)))
}

#[test]
fn every_agents_edit_is_the_same_diff() {
    let (old, new) = ("a\nrate = 10\n", "a\nrate = 25\n");
    for (tool, arguments) in [
        ("Edit", json!({"file_path": "x.py", "old_string": old, "new_string": new})),
        ("replace", json!({"file_path": "x.py", "old_string": old, "new_string": new})),
        ("edit", json!({"filePath": "x.py", "oldString": old, "newString": new})),
        ("edit", json!({"path": "x.py", "old_str": old, "new_str": new})),
        ("edit", json!({"path": "x.py", "edits": [{"oldText": old, "newText": new}]})),
        ("MultiEdit", json!({"file_path": "x.py", "edits": [{"old_string": old, "new_string": new}]})),
        ("str_replace_editor", json!({"path": "x.py", "old_str": old, "new_str": new})),
        ("replace_string_in_file", json!({"filePath": "x.py", "oldString": old, "newString": new})),
        (
            "multi_replace_string_in_file",
            json!({"replacements": [{"filePath": "x.py", "oldString": old, "newString": new}]}),
        ),
        (
            "apply_patch",
            json!({"command": "*** Begin Patch\n*** Update File: x.py\n a\n-rate = 10\n+rate = 25\n*** End Patch\n"}),
        ),
    ] {
        assert_eq!(shown(tool, arguments), format!("# {tool} x.py\n  a\n- rate = «10»\n+ rate = «25»\n"));
    }
}

#[test]
fn no_argument_goes_unshown() {
    let edits = json!([{"old_string": "a", "new_string": "", "replace_all": true, "file_path": "decoy"}]);
    assert_eq!(
        shown("MultiEdit", json!({"file_path": "x", "path": "y", "edits": edits, "content": 7, "more": "1\n2"})),
        "# MultiEdit x (file_path: \"decoy\", replace_all: true)\n- a\n# -\ncontent: 7\npath: y\n# more\n1\n2\n"
    );
    assert_eq!(shown("Edit", json!({"old_string": "a"})), "# Edit\nold_string: a\n");
    let on_server = Request { server: Some("fs".into()), ..request("Write", json!({"path": "x", "content": "a\nb"})) };
    assert_eq!(drawn(&of_request(&on_server)), "# Write on fs\npath: x\n# content\na\nb\n");
}

#[test]
fn a_patch_is_shown_file_by_file() {
    let patch =
        "*** Begin Patch\n*** Add File: a\n+++ 1\n*** Delete File: b\n*** Update File: c\n*** Move to: d\n@@\n-x";
    assert_eq!(
        shown("apply_patch", json!({ "input": patch })),
        "# apply_patch a (new file)\n+ ++ 1\n# apply_patch b (deleted)\n# apply_patch c\n⋯ *** Move to: d\n⋯ @@\n- x\n"
    );
    assert_eq!(
        shown("patch", json!({"patchText": "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n"})),
        "# patch x\n⋯ --- a/x\n⋯ +++ b/x\n⋯ @@ -1 +1 @@\n- old\n+ new\n"
    );
}

#[test]
fn a_write_shows_what_it_changes_in_the_file() {
    let lines = |fifth: &str| format!("1\n2\n3\n4\n5\n{fifth}\n7\n8\n9\n10\n11\n12\n");
    let write = request("Write", json!({"file_path": "x", "content": lines("new")}));
    assert_eq!(
        drawn(&of_tool(&write, &Catalog::default(), &|_| Present::Text(lines("old")))),
        "# Write x (replaces the file)\n⋯ 2 unchanged lines\n  3\n  4\n  5\n- old\n+ new\n  7\n  8\n  9\n⋯ 3 unchanged lines\n"
    );
}

#[test]
fn a_change_that_masks_or_a_last_newline_would_hide_shows() {
    let edit = |old, new| shown("Edit", json!({"file_path": "x", "old_string": old, "new_string": new}));
    assert_eq!(edit("K=[redacted]", "K=[redacted]"), "# Edit x\n- K=[redacted]\n+ K=[redacted]\n");
    assert_eq!(edit("a\n", "a"), "# Edit x\n  a\n- \n");
}
