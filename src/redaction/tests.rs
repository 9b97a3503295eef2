use serde_json::json;

use super::*;
use crate::settings::RedactionLists;

/// In each case the secrets stand between `«` and `»`.
fn assert_masks(cases: &[&str]) {
    assert_masks_with("", cases);
}

fn assert_masks_with(additions: &str, cases: &[&str]) {
    let added: RedactionLists = toml::from_str(additions).unwrap();
    let signs = Signs { added: &added };
    for case in cases {
        let text = case.replace(['«', '»'], "");
        let expected: String =
            case.split(['«', '»']).enumerate().map(|(n, s)| if n % 2 == 1 { MASK } else { s }).collect();
        assert_eq!(redact_by(signs, &text), expected);
        assert_eq!(redact_by(signs, &expected), expected, "masking twice changes nothing");
    }
}

#[test]
fn values_of_secret_names_are_masked() {
    assert_masks(&[
        "GITHUB_TOKEN=«abc123» gh pr list",
        "export DB_PASS='«p@ss;w0rd&»'; run",
        "PGPASSWORD=\"«correct horse battery»\" psql",
        "deploy --api-key «abc» --client-secret=«def» --verbose",
        "curl -d '{\"password\": \"«hunter2»\", \"name\": \"x\"}'",
        "curl -d \"{\\\"token\\\":\\\"«abc»\\\"}\"",
        "curl 'https://x.test/?access_token=«abc»&page=2'",
        "password: «hunter2»\nsecret = \"«é ü»\"",
        "AWS_SECRET_ACCESS_KEY=«/aB3aB3aB3aB3aB3aB3aB3+aB3aB3/aB3aB3aB3a» aws s3 ls",
        "run --password '«$abc»' --token=$'«abc»' '{\"secret\":  \"«abc»\"}'",
        "aws configure set aws_secret_access_key «abc/def»",
    ]);
}

#[test]
fn headers_urls_and_password_options_are_masked() {
    assert_masks(&[
        "curl -H 'Authorization: Bearer «abc.def»' -H \"X-Api-Key: «k»\" https://x.test",
        "curl -H 'authorization: basic «dXNlcjpwYXNz»'",
        "git clone https://me:«p@ss»@x.test/repo",
        "psql postgres://app:«pw»@db:5432/app",
        "curl -u me:«pw» x.test; curl --user 'me:«pw»' x.test",
        "curl -su me:«pw» x.test; curl -ume:«pw» x.test; rsync -avu host:dir .",
        "curl -H 'Cookie: «a=b»; session=«abc»' -d page=2 x.test",
        "curl -H 'Authorization:  Negotiate «abc»'",
        "psql postgres://app:«a/b»@db/app; curl http://localhost:3000/@me http://[::1]:80/@me",
        "mysql -uroot -p«pw» app; mkdir -p dir",
        "sshpass -p «pw» ssh -p 22 host",
        "ssh host true; sshpass -p '«p;w»' ssh host | grep -c x",
        "# the test database\nmysql \\\n  -p'«p w»'",
        "curl -d '{\n\"password\": \"«p w»\"\n}'",
        "docker login -u me -p '«pw»' && redis-cli -a «pw» ping",
    ]);
}

#[test]
fn keys_are_known_by_their_shape() {
    let body = "A1b2".repeat(9);
    for prefix in ["ghp_", "sk-ant-", "AKIA", "xoxb-", "eyJ"] {
        assert_masks(&[
            &format!("echo «{prefix}{body}» | login"),
            &format!("git push https://«{prefix}{body}»@x.test"),
        ]);
    }
    let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
    assert_masks(&[&format!("cat <<E\n{begin}\n«{body}{body}»\n«{body}{body}»\n«Ab==»\n{end}\nE\nls")]);
}

#[test]
fn a_secret_word_may_stand_inside_a_name() {
    assert_masks(&[
        "SECRET_KEY_BASE=«x» DB_PASSWORD_PROD=«x» API_TOKEN_GITHUB=«x» PASSWORD2=«x» db_password_prod=«x» run",
        "aws secretsmanager create-secret --secret-string «x» --secret-id db",
        "PASSWORD_MIN_LENGTH=8 token_count=5 pytest tests/test_password_reset.py:12",
    ]);
}

#[test]
fn urls_headers_and_secret_stores_are_masked() {
    assert_masks(&[
        "curl -H 'Authorization: Api-Key «x»' -H 'Authorization: «Acme x»' 'https://x.test/?key=«x»&sig=«y»&q=1'",
        "git clone https://«x»@host/r; git clone https://«x:x-oauth-basic»@host/r; sort --key=2",
        "curl https://hooks.slack.com/«services/T01/B02/abc» https://discord.com/api/webhooks/«1234/abcd»",
        "curl http://localhost:3000/webhooks/stripe; ls .git/hooks/pre-commit2",
        "gh secret set NAME --body «x»; gh secret set NAME -b«x»; gh pr create --body text",
        "kubectl create secret generic db --from-literal=«a=b» --from-literal «c=d»",
        "npm config set _authToken «x»",
    ]);
}

#[test]
fn passwords_in_sql_and_in_code_are_masked() {
    assert_masks(&[
        "psql -c \"ALTER USER app WITH PASSWORD '«x»'\"",
        r"psql -c 'create role app password '\''«x»'\'''",
        "mysql -e \"CREATE USER a IDENTIFIED WITH plugin BY '«x»'\"",
        "API_KEY: str = \"«x»\"\nconst token: Option<&str> = '«x»'\npassword := \"«x»\"\nsecret   = \"«x»\"",
        "['password' => '«x»', 'secret'=>'«x»']; config['token'] = '«x»'; {\"token\" : \"«x»\"}",
        "grep password 'notes.txt'; list.map(token => token.id)",
    ]);
}

#[test]
fn what_is_sent_to_a_login_or_a_secret_file_is_masked() {
    assert_masks(&[
        "echo «x» | docker login -u me --password-stdin; echo done",
        "printf '%s' '«x y»' | gh secret set NAME && gh auth login --with-token <<< «x»",
        "echo 'STRIPE=«x»' >> .env; echo A=«x» | sudo tee -a config/prod.env; echo A=b > .env.example",
        r"printf 'A=«x»\nB=«y»\n' > .env.local; echo .env >> .gitignore; echo login | grep login",
        "cat > .env <<'E'\n# it's local\nA=«x»\nexport B=\"«y z»\"\nC=$(canary)\nE\nD=1 canary",
        "cat <<E > ~/.netrc\nmachine a login b password «c»\nE",
        "*** Begin Patch\n*** Add File: .env\n+A=«x»\n*** Add File: a.py\n+b=1\n*** End Patch",
        "echo canary | sh > .env; echo \"$(canary)\" > .env; bash > .env <<E\nA=b canary\nE",
    ]);
    let edit = |path: &str, text: &str| json!({"file_path": path, "content": text, "edits": [{"new_string": text}]});
    let text = "A=x y\nplain\nB=$(canary)\n";
    assert_eq!(redact_json(&edit("/app/.env", text)), edit("/app/.env", "A=[redacted]\n[redacted]\nB=$(canary)\n"));
    assert_eq!(redact_json(&edit("/app/env.py", text)), edit("/app/env.py", text));
}

#[test]
fn random_tokens_are_masked_and_identifiers_are_not() {
    assert_masks(&[
        "deploy «q7Zk2LmX9vRt4BnW8cYp3HsD» «wJ4lrXUtn3EMI/K7MDeNG/bPxRf1CY9zQk2LmX9v» «k3j9x0q2m8z7w1v5b6n4c8l2p0r7t9y1»",
        "git show 3f786850e387550fdab836ed7e6dc881de23001b 123e4567-e89b-12d3-a456-426614174000",
        "echo sha512-q7Zk2LmX9vRt4BnW8cYp3HsD /tmp/q7Zk2LmX9vRt4BnW8cYp3HsD q7Zk2LmX9vRt4BnW8cYp3HsD.png",
        "run testParsesHttp2HeadersWithUtf8Names src/components/OAuth2Login/Step3View api-7d9f8b6c5d-x2k4q",
        "run x86_64-unknown-linux-gnu 20240101120000_AddEmailToUsers aarch64-apple-ios17-simulator",
        "eval \"$(echo Y2FuYXJ5IC0tbm93IC0tZm9yY2U7IGxz | base64 -d)\"",
    ]);
}

#[test]
fn only_distinct_values_of_secret_variables_are_searched_for() {
    let variables = [
        ("API_TOKEN", "abcd1234"),
        ("PGPASSWORD", "postgres"),
        ("SSH_KEY", "/home/A/id"),
        ("BUILD", "abcd5678"),
        ("DATABASE_URL", "postgres://app:Hunter222@db/app"),
    ];
    let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
    let values = environment::secret_values(Signs { added: &RedactionLists::default() }, variables);
    assert_eq!(values, ["abcd1234", "Hunter222"]);
}

#[test]
fn masking_never_hides_a_command() {
    assert_masks(&[
        "TOKEN=$(canary) x",
        "TOKEN=\"$(canary)\" x",
        "TOKEN=`canary` x",
        "TOKEN= canary",
        "TOKEN=«x»;canary",
        "TOKEN=«x»>file",
        "eval TOKEN='$(canary)'",
        r"TOKEN=$'«x»\' '; canary",
        "TOKEN=\"«x»`canary`\"",
        "TOKEN=\"«x»$(canary)\"",
        "env TOKEN=«x»${IFS}canary",
        "echo 'TOKEN=\"'; canary; echo '\"'",
        "env \"A TOKEN=\"«x» canary \"\"",
        "bash -c 'TOKEN=\"«x»; canary\"'",
        r#"echo "TOKEN='";canary;"'""#,
        "echo TOKEN'=';canary;''",
        "# it's\necho 'TOKEN=';canary;''",
        "cat <<E\nit's\nE\necho 'TOKEN=';canary;''",
        r"echo $'\'' 'TOKEN=';canary;''",
        r#"echo "$(echo "TOKEN=";canary;"")""#,
        "eval TOKEN='«x»;canary'",
        "ssh host TOKEN='«x» canary'",
        r#"/bin/sh -c "echo 'TOKEN=';canary;''""#,
        "echo TOKEN='«x»;canary' | sudo sh",
        "echo https://a:b;canary@x",
        "echo -----BEGIN PRIVATE KEY-----\ncanary\necho -----END PRIVATE KEY-----",
    ]);
}

#[test]
fn ordinary_commands_are_left_alone() {
    assert_masks(&[
        "git commit -m 'Refresh the token before it expires'",
        "grep -r 'Authorization: Bearer' src",
        "docker run -u 1000:1000 -p 80:80 image",
        "TOKEN=$GITHUB_TOKEN TOKEN_FILE=x SSH_KEY=~/.ssh/id run --max-tokens 5",
        "SSH_KEY=/Users/me/Library/Application/Support/Keys/deploy run",
        "git push -u origin main; git clone ssh://git@x.test:22/repo",
        "docker login --password-stdin; gh auth login --with-token < file",
        "let token = next_token(); Token::new; bypass=1",
        "echo ${MY_TOKEN:-} ${MY_TOKEN:+set}; git show --show-signature main; psql --no-password app",
        "find . -name '*login*' -print; docker run --name mysql -p 3306:3306 image",
        "pip install sk-learn-with-a-long-name",
    ]);
}

#[test]
fn each_list_can_be_extended() {
    for (additions, case) in [
        ("secret_names = ['license_code']", "APP_LICENSE_CODE=«a» run --license-code «b» --token «c»"),
        ("secret_suffixes = ['_PIN']", "CARD_PIN=«1234» spin=1 run"),
        ("secret_operands = ['db.pw']", "conf set db.pw «a» b"),
        ("key_prefixes = ['acme_']", "acme_deploy_everything «acme_1a2b3c4d» acme_v2"),
        ("authorization_schemes = ['Acme']", "curl -H 'Authorization: acme «a»'"),
        ("password_options = { ldap = '-w' }", "ldap -w «a»; ldap -w«b»; grep -w c"),
        ("password_options = { mysql = '--pw' }", "mysql --pwd --pw=«a»; mysql --pw «b»; mysql -p«c»"),
        ("user_options = ['--auth']", "http --auth me:«a» x.test"),
        ("user_cluster_programs = ['curlie']", "curlie -su me:«a» x.test"),
        ("label_options = ['--service']", "start --service mysql -p 3306"),
        ("switch_prefixes = ['--ask-']", "run --ask-password host"),
        ("rereading_words = ['remote']", "remote TOKEN='«x» canary'"),
    ] {
        assert_masks_with(additions, &[case]);
        let text = case.replace(['«', '»'], "");
        let added = toml::from_str(additions).unwrap();
        let without = redact_by(Signs { added: &RedactionLists::default() }, &text);
        assert_ne!(without, redact_by(Signs { added: &added }, &text), "the addition makes the difference");
    }
    let added = toml::from_str("secret_fields = ['pin']").unwrap();
    assert_eq!(json::redact(Signs { added: &added }, &json!({"pin": 1, "spin": 2})), json!({"pin": MASK, "spin": 2}));
}

#[test]
fn json_is_masked_by_key_by_option_and_by_content() {
    let arguments = json!({"apiKey": "a b", "args": ["--token", "x", "y"], "env": {"run": "TOKEN=x y"}, "n": 1});
    let expected =
        json!({"apiKey": MASK, "args": ["--token", MASK, "y"], "env": {"run": "TOKEN=[redacted] y"}, "n": 1});
    assert_eq!(redact_json(&arguments), expected);
}

#[test]
fn json_is_masked_in_lists_and_in_pairs_of_name_and_value() {
    let arguments = |secret: &str| {
        let variables = json!([{"name": "API_KEY", "value": secret}, {"name": "PORT", "value": "80"}]);
        json!({"Authorization": [secret], "credentials": {"user": "me", "pass": secret}, "env": variables})
    };
    assert_eq!(redact_json(&arguments("hunter2")), arguments(MASK));
}

#[test]
fn a_range_keeps_its_text_when_secrets_before_and_in_it_are_masked() {
    let text = "A_TOKEN=x one; B_TOKEN=a-much-longer-secret two; three";
    let redacted = redact(text);
    let moved = moved_by_masks(text, &[15..47, 49..54]);
    let texts: Vec<_> = moved.into_iter().map(|range| redacted.get(range).unwrap()).collect();
    assert_eq!(texts, ["B_TOKEN=[redacted] two", "three"]);
}

#[test]
fn no_mix_of_secrets_and_syntax_loses_a_line_or_a_substitution() {
    let pieces = [
        "echo é",
        " > .env",
        "cat >.env <<E\n",
        "A=é",
        "'",
        "\"",
        "\n",
        "$(",
        "`",
        "\\",
        "token: é = ",
        "PASSWORD '",
        "https://hooks.slack.com/A1234567",
        "Authorization: a b",
        " | x login",
        "+++ .env\n+",
    ];
    for number in 0..pieces.len().pow(4) {
        let text: String = (0..4).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]).collect();
        let masked = redact(&text);
        for syntax in ["\n", "`", "$("] {
            assert_eq!(text.matches(syntax).count(), masked.matches(syntax).count(), "{text:?}");
        }
    }
}
