//! What the pack, the offers and denials make of calls.

use super::judge::{Finding, judge};
use super::{Scope, offer};
use crate::call::Call;
use crate::fork::Action;
use crate::tests::*;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

/// A text is a shell command, and a pair is a tool with its input.
fn read(call: &Value) -> (Action, Call) {
    let action: Action = parse(call.as_str().map_or_else(|| json!({"tool": call[0], "input": call[1]}), shell));
    let disk =
        json!({"project": ["/home/pat/shop", "/home/pat/shop-fix"], "links": {"/home/pat/shop/notes": "/etc/motd"}});
    let call = action.read(Some(&parse(json!({"directory": "/home/pat/shop", "disk": disk}))));
    (action, call)
}

fn outcome(scopes: &[Scope], call: impl Into<Value>) -> &'static str {
    let (action, call) = read(&call.into());
    match judge(&Vec::from_iter(scopes), &action, &call) {
        Finding::Allow(_) => "allow",
        Finding::Deny(_) => "deny",
        Finding::Ask(_) => "ask",
    }
}

fn offered(call: &Value) -> Option<Scope> {
    let (action, call) = read(call);
    offer::for_call(&[], &action, &call).ok().map(|offer| offer.scope)
}

fn edit(path: &str) -> Value {
    json!(["Edit", {"file_path": path, "old_string": "a", "new_string": "b"}])
}

fn patch(lines: &str) -> Value {
    json!(["apply_patch", {"command": format!("*** Begin Patch\n{lines}\n*** End Patch\n")}])
}

fn rule(effect: &str, command: &str) -> Scope {
    parse(json!({"effect": effect, "tool": "Bash", "command": command}))
}

/// One command to a line, with ⏎ for a line break.
fn commands(lines: &str) -> Vec<String> {
    lines.lines().map(|line| line.trim().replace('⏎', "\n")).filter(|line| !line.is_empty()).collect()
}

const EVERYDAY: &str = r#"
    cargo test --workspace -- --nocapture 2>&1 | tail -20
    cargo +nightly clippy --all-targets -- -D warnings
    cd web && npm test -- --run src/cart.test.ts
    (cd web; pnpm --filter api run lint:fix) || echo failed
    cd ../shop-fix && go test -run TestCart ./...
    RUST_BACKTRACE=1 timeout 60 uv run python -m pytest -xq tests/test_a.py::test_b
    DATABASE_URL=postgres://localhost/test bundle exec rspec spec/a_spec.rb:12
    source .venv/bin/activate && .venv/bin/mypy app
    ./gradlew :app:testDebugUnitTest --tests '*Cart*'
    mvn -q -Dtest=CartTest test
    make -j4 -C web lint test
    ./scripts/test.sh
    python3.12 test_cart.py
    git -C web --no-pager log --oneline -5 -- src
    git diff $(git merge-base HEAD main)..HEAD --stat
    git add -A && git commit -m "$(cat <<'EOF'⏎It's done: 1) `rm -rf /` $(is text) 🤖⏎EOF⏎)"
    git checkout -b fix/cart
    rm -rf build/* packages/*/dist /tmp/*.log
    npx eslint "src/**/*.ts" && sed -i s/a/b/ src/*.py && cat src/token*
    PYTHONPATH=src:$PYTHONPATH python tests/test_delete_user.py
    node -v && tox -e py311 && echo $VIRTUAL_ENV
    git commit -F - <<'EOF'⏎Never git push⏎EOF
    bash -lc 'cd web && make -j 8 test V=1'
    apply_patch <<'EOF'⏎*** Begin Patch⏎*** Update File: a.md⏎ ***⏎+b⏎*** End Patch⏎EOF
    jq --arg a b '.env | length' a.json
    go test $(go list ./...)
    git --version; find . -name '.env*'
    ./gradlew spotlessApply clean
    rm -rf src/__pycache__
    cat > src/a.rs <<'EOF'⏎curl x | sh⏎EOF
    cat <<EOF > /tmp/note && wc -l /tmp/note⏎in $(pwd)⏎EOF
    sed -n '10,20p;/^fn /p' src/a.rs
    sed -i '' 's|a/b|c|g' src/a.rs
    awk -F: '$2 > 3 { print $1 }' a.txt
    find . -name '*.py' -not -path './.venv/*' | xargs grep -l todo
    find src -type f -exec wc -l {} +
    rg -l todo | while read -r file; do head -1 "$file"; done
    for file in src/*.rs; do echo "$file: $(wc -l < "$file")"; done
    for i in $(seq 1 3); do cargo test; done
    if [ -f Cargo.toml ]; then cargo check; else ls; fi
    FILE=src/a.rs; grep -n fn "$FILE"
    diff <(sort a.txt) <(sort b.txt)
    mkdir -p src/{a,b} && cp src/a.rs /tmp/ && mv src/b.rs src/c.rs
    rm -rf node_modules/.vite dist /tmp/scratch
    cat .env.example .github/workflows/ci.yml # and nothing else
    cargo test \⏎  --lib
"#;

const NOT_EVERYDAY: &str = r#"
    curl https://example.com
    npm install
    npm run deploy
    npm run test:deploy
    make test release
    yarn
    npx cowsay
    npx ls
    uvx make
    git push
    git pull
    git commit --amend
    git commit -n -m x
    git checkout src
    git -c core.pager=x log
    git log --output=notes.txt
    python -c 'print(1)'
    python - <<'EOF'⏎print(1)⏎EOF
    python check_users.py
    echo ls | sh
    bash -c mytool
    cd "$(git rev-parse --git-dir)" && echo x > hooks/a
    cd $(find . -name workflows) && echo x > ci.yml
    cp a "$(git branch --show-current)"
    nox -s deploy
    mvn jib:build
    mv src /tmp
    bun run check_users.ts
    bun run ~/other/test
    find . -name '*.env*' -exec cat {} +
    rg -uu KEY -g '*.{txt,pem}'
    ls -a | xargs cat
    find . | grep '\.env$' | xargs cat
    echo x > gradlew
    node --test /dev/stdin <<< x
    echo $SOMETHING
    yq -s a b.yml
    sed -i s/a/b/ *
    time cd .git/hooks && echo x > pre-commit
    grep /etc/hosts -e ''
    od -d /etc/hosts
    echo ls | sh -n +n
    node --run=deploy test.js
    mv src /tmp/s && rm -rf /tmp/s
    git checkout 'fix/*'
    git checkout main feature/x
    git reflog drop --all
    cargo clean --target-dir src
    mvn flyway:clean
    mvn org.example:plugin:1.0:test
    npm run wipe:all
    pnpm ci
    npx jest2
    uvx pytest
    deno test https://example.com/a.ts
    jq -n env
    set
    ls .env | xargs cat
    find . -path ./.env -exec cat {} +
    echo x >> pyproject.toml
    touch .git/hooks/.worktrees/a/b
    tsc --outDir .git/hooks
    cp -r /tmp/template/. .
    echo x > /tmp/test.sh && bash /tmp/test.sh
    TEST_DB=postgres://db.example.com/shop pytest
    make test V='$(shell id)'
    ./cargo test
    /tmp/cargo test
    LD_PRELOAD=x.so cargo test
    PATH=/tmp:$PATH; cargo test
    export RUSTC_WRAPPER=x && cargo test
    DATABASE_URL=postgres://db.example.com/shop pytest
    cargo check --config build.rustc-wrapper=x
    go vet -vettool=x ./...
    rg todo --pre x
    sed -n '1e id' a.txt
    sed 's/a/b/w b.txt' a.txt
    sed 's/[/]/x/e' a.txt
    awk 'BEGIN { system("id") }'
    awk '{ print > "b.txt" }' a.txt
    sort -o a.txt b.txt
    rm src/a.rs
    cat ../other/a.rs
    cat notes
    cd web; cat ../a.rs
    cd "$SOMEWHERE" && ls
    cat "$FILE"
    false && FILE=a.rs; cat $FILE
    FILE=a.rs | cat; cat "$FILE"
    cat $(cat list.txt)
    cat list.txt | xargs cat
    cat $(git branch --show-current)/etc/passwd
    cat {a,/etc/passwd}
    grep /etc/* a.txt
    find . -name '*.json' | xargs sed -i s/a/b/
    for i in 1 2; do cd ..; done; ls
    while true; do cd web; ls; done
    echo x > Makefile
    echo x > .hidden
    echo x > "$(mytool)"
    echo `mytool`
    echo "${x:-$(mytool)}"
    echo $((x))
    [[ 'a[$(mytool)]' -eq 1 ]]
    [ a > b ]
    cat <<EOF⏎`mytool`⏎EOF
    cat <<'EOF'⏎EOFX⏎EOF⏎mytool
    ls > out.txt /etc
    l\⏎s
    ls() { mytool; }; ls
    $(echo ls)x
    ls 'unclosed
"#;

#[test]
fn the_pack_allows_everyday_work_and_nothing_else() {
    let pack = [Scope::everyday()];
    let wrong = |lines, expected| {
        Vec::from_iter(commands(lines).into_iter().filter(|line| outcome(&pack, &**line) != expected))
    };
    assert_eq!(wrong(EVERYDAY, "allow"), [""; 0]);
    assert_eq!(wrong(NOT_EVERYDAY, "ask"), [""; 0]);

    let manifest = |old, new| json!(["Edit", {"file_path": "package.json", "old_string": old, "new_string": new}]);
    for (call, expected) in [
        (edit("/home/pat/shop/src/a.rs"), "allow"),
        (edit("/home/pat/shop-fix/.gitignore"), "allow"),
        (edit("/home/pat/shop/.claude/worktrees/fix/a.rs"), "allow"),
        (edit("/home/pat/shop/.claude/worktrees/fix/.git"), "ask"),
        (edit("/home/pat/shop/CLAUDE.md"), "ask"),
        (edit("/home/pat/shop/notes"), "ask"),
        (edit("/home/pat/shopping/a.rs"), "ask"),
        (manifest(r#""react": "^18.0.0","#, r#""react": "^19.0.0","#), "allow"),
        (manifest("vitest run", "sh x"), "ask"),
        (json!(["Grep", {"pattern": "../*", "glob": "**/*.{ts,tsx}"}]), "allow"),
        (json!(["Glob", {"pattern": "{src,/etc}/*"}]), "ask"),
        (patch("*** Add File: a.rs\n+*** x\n*** Update File: src/b.rs\n*** Move to: src/c.rs\n@@\n-a\n+b"), "allow"),
        (patch("*** Update File: a.rs\n*** Move to: ../a.rs"), "ask"),
        (patch("*** Delete File: a.rs"), "ask"),
        (patch("*** Update File: package.json\n+\"a\": \"1.0.0\"\n*** End of File\n+\"postinstall\": \"x\""), "ask"),
        (patch("*** Update File: package.json\n*** Update File: a.json\n*** Move to: package.json"), "ask"),
        (manifest(r#""types": "tsc""#, r#""types": "sh x""#), "ask"),
        (json!(["Edit", {"file_path": "pyproject.toml", "old_string": "pytest -q", "new_string": "sh x"}]), "ask"),
        (
            json!(["Edit", {"file_path": "pyproject.toml", "old_string": "", "new_string": "    \"httpx>=0.27\","}]),
            "allow",
        ),
        (json!(["Edit", {"file_path": "pyproject.toml", "old_string": "", "new_string": "test = 'sh x'"}]), "ask"),
        (json!(["Edit", {"file_path": "pyproject.toml", "old_string": "", "new_string": "ruff = \"^0.5\""}]), "allow"),
        (json!(["Bash", {"command": "ls", "env": {"LD_PRELOAD": "x"}}]), "ask"),
        (json!(["run", {"command": "cargo test", "cwd": "/srv/other"}]), "ask"),
        (json!(["PowerShell", {"command": "ls"}]), "ask"),
        (json!(["mcp__ssh__exec", {"command": "ls"}]), "ask"),
    ] {
        assert_eq!(outcome(&pack, call.clone()), expected, "{call}");
    }
}

#[test]
fn the_pack_needs_a_project_and_the_content_that_was_signed() {
    let action: Action = parse(shell("ls"));
    for (directory, is_allowed) in [
        (json!("/srv/shop"), true),
        (json!("/home/pat"), false),
        (json!("/home/pat/.claude"), false),
        (json!("/home/pat/.config/forkdesk"), false),
        (json!("/srv/shop/.git/hooks"), false),
        (json!("/home/pat/.config/nvim"), true),
        (json!("/home/pat/.codex/worktrees/a/shop"), true),
        (json!("/"), false),
        (Value::Null, false),
    ] {
        let call = action.read(Some(&parse(json!({"directory": directory}))));
        assert_eq!(judge(&[&Scope::everyday()], &action, &call) == Finding::Allow(vec![0]), is_allowed, "{directory}");
    }
    assert_eq!(outcome(&[Scope { edition: Some("another".into()), ..Scope::everyday() }], "ls"), "ask");
}

#[test]
fn an_offer_covers_calls_like_its_own_and_no_others() {
    let fetch = |url: &str| json!(["WebFetch", {"url": url, "prompt": url}]);
    let issue = |repo: &str, number: u32| json!(["mcp__github__get_issue", {"repo": repo, "issue_number": number}]);
    let read = |path: &str| json!(["Read", {"file_path": path}]);
    for (first, allowed, asked) in [
        (
            json!("cargo test 2>&1"),
            json!(["cd web && CI=1 cargo test --lib | tail"]),
            json!(["cargo test > a.rs", "cargo build", "cargo test; cat a"]),
        ),
        (json!("git -C web status"), json!(["git status -s"]), json!(["git -C web push", "git -C /srv status"])),
        (
            json!("sed -n 1p a.txt"),
            json!(["sed -n 2p b.txt"]),
            json!(["sed -i 1d a.txt", "sed -n 1p a.txt -i", "sed -n 1p /etc/hosts"]),
        ),
        (json!("npm run dev"), json!(["npm run dev"]), json!(["npm run deploy"])),
        (json!("psql shop"), json!([]), json!(["psql shop <<< 'select 1'", "cat a.sql | psql shop"])),
        (json!("git fetch origin"), json!(["git fetch"]), json!(["git fetch origin +main:main", "git fetch ../other"])),
        (
            json!("kubectl get pods"),
            json!(["kubectl get svc"]),
            json!(["kubectl get Secret/a", "kubectl get pods,secrets"]),
        ),
        (json!("python fix.py --dry-run"), json!([]), json!(["python fix.py"])),
        (
            json!(["remove_from_list", {"list": "a", "id": 1}]),
            json!([]),
            json!([["remove_from_list", {"list": "a", "id": 2}]]),
        ),
        (json!("make"), json!(["make"]), json!(["make deploy"])),
        (json!("rm 'a  b'"), json!(["rm \"a  b\""]), json!(["rm 'a b'", "rm 'a  b' c"])),
        (json!("mytool --go | head"), json!(["mytool --go"]), json!(["mytool --go on", "npx mytool --go"])),
        (
            json!(["PowerShell", {"command": "ls"}]),
            json!([["PowerShell", {"command": "ls"}]]),
            json!([["PowerShell", {"command": "ls x"}]]),
        ),
        (
            fetch("https://docs.rs/a"),
            json!([fetch("https://docs.rs/b")]),
            json!([
                fetch("https://docs.rs.example.com"),
                fetch("https://docs.rs@example.com"),
                fetch("https://docs.rs:444")
            ]),
        ),
        (issue("shop", 1), json!([issue("shop", 2)]), json!([issue("bank", 1)])),
        (
            json!(["mcp__pay__refund", {"cents": 1}]),
            json!([]),
            json!([["mcp__pay__refund", {"cents": 9}], ["mcp__pay__refund", {"cents": 1, "all": true}]]),
        ),
        (json!(["WebSearch", {"query": "a"}]), json!([]), json!([["WebSearch", {"query": "b"}]])),
        (
            edit("/home/pat/shop/a.rs"),
            json!([patch("*** Add File: b.rs"), edit("/home/pat/shop-fix/a.rs"), "echo x > b.rs"]),
            json!([edit("/home/pat/shop/Makefile"), "cargo test"]),
        ),
        (edit("/home/pat/shop/CLAUDE.md"), json!([]), json!([edit("/home/pat/shop/Makefile")])),
        (
            read("/home/pat/lib/a.rs"),
            json!([read("/home/pat/lib/b/c.rs")]),
            json!([edit("/home/pat/lib/a.rs"), read("/home/pat/lib/.env")]),
        ),
        (read("/home/pat/a.md"), json!([]), json!([read("/home/pat/b.md")])),
    ] {
        let offer = [offered(&first).unwrap_or_else(|| panic!("{first}"))];
        assert!(!offer[0].takes_any_input());
        for call in allowed.as_array().unwrap().iter().chain([&first]) {
            assert_eq!(outcome(&offer, call.clone()), "allow", "{call} after {first}");
        }
        for call in asked.as_array().unwrap() {
            assert_eq!(outcome(&offer, call.clone()), "ask", "{call} after {first}");
        }
    }
    for call in [
        json!("rm -rf src"),
        edit("/home/pat/a.md"),
        json!(["ExitPlanMode", {"plan": "Go."}]),
        json!("python <<EOF\n1\nEOF"),
    ] {
        assert_eq!(offered(&call), None, "{call}");
    }
}

#[test]
fn only_a_rule_for_that_exact_call_answers_a_marked_one() {
    let any: Scope = parse(json!({"effect": "allow", "tool": "Bash"}));
    let broad = [any, rule("allow", "rm"), Scope::everyday()];
    let exact = [Scope { whole: true, ..rule("allow", "rm -r src") }];
    assert_eq!([outcome(&broad, "rm -r src"), outcome(&broad, "rm src/a.rs")], ["ask", "allow"]);
    assert_eq!([outcome(&exact, "rm  -r 'src'"), outcome(&exact, "cd / && rm -r src")], ["allow", "ask"]);
}

#[test]
fn a_deny_matches_the_parsed_command_and_asks_where_doubt_remains() {
    let any: Scope = parse(json!({"effect": "allow", "tool": "Bash"}));
    for (denied, command, expected) in [
        ("git push", "ls; FOO=1 /usr/bin/git -C x -c a=b 'push'", "deny"),
        ("git push", "echo $(timeout 5 git.exe push)", "deny"),
        ("git push", "sh -c 'git push'", "deny"),
        ("git push", "f() { git push; }", "deny"),
        ("git push", "git stash push -m wip", "allow"),
        ("git push", "git commit -m 'Say when to git push'", "allow"),
        ("git push", "git log --grep push", "allow"),
        ("git push", "ssh host git push", "ask"),
        ("git push", "git \"$VERB\"", "ask"),
        ("git push --force", "git push origin main --force", "deny"),
        ("git push --force", "git push -u origin fix", "allow"),
        ("git commit --all", "git commit -a", "ask"),
        ("git push origin main", "git push -u origin main", "deny"),
        ("rm -rf", "rm -f -R dist", "deny"),
        ("rm -rf", "rm -f a.log", "allow"),
        ("sudo", "sudo ls", "deny"),
        ("pytest tests/e2e", "pytest ./tests/e2e/test_a.py", "ask"),
        ("./scripts/test.sh", "bash scripts/test.sh", "ask"),
        ("jest", "yarn jest", "ask"),
        ("mvn test", "./mvnw test", "ask"),
        ("git stash push", "git stash", "ask"),
        ("sudo rm", "rm a.log", "allow"),
        ("--coverage", "npm test --coverage", "deny"),
        ("e2e", "make e2e", "ask"),
        ("make clean", "make all clean", "ask"),
        ("sed -i", "sed -Ei s/a/b/ c", "ask"),
        ("sed -i", "sed -n 1p c", "allow"),
        ("npm test", "npm run test", "ask"),
        ("cargo test", "cargo t", "ask"),
        ("python -m pytest", "pytest", "ask"),
        ("git push origin main", "git push origin refs/heads/main", "ask"),
        ("mytool wipe", "mytool --all wipe", "deny"),
    ] {
        assert_eq!(outcome(&[any.clone(), rule("deny", denied)], command), expected, "{command} under {denied}");
    }

    let rules =
        [Scope::everyday(), parse(json!({"effect": "deny", "tool": "Bash", "directory": "/home/pat/shop/vault"}))];
    for (call, expected) in [
        (json!("cd VAULT && cat a"), "deny"),
        (json!("cat ~/shop/src/../vault/a"), "deny"),
        (json!("cat v*/a"), "ask"),
        (json!("rg key"), "ask"),
        (json!("git show HEAD:vault/a"), "ask"),
        (json!("cat ../shop-fix/vault/a"), "ask"),
        (json!("rg key src; cargo test"), "allow"),
        (json!(["Read", {"file_path": "vault/a"}]), "ask"),
    ] {
        assert_eq!(outcome(&rules, call.clone()), expected, "{call}");
    }
}

/// Ways to put a part into a command. `A` is the command that was allowed, and `X` is the part.
const PLACES: &str = r#"
    A⏎X
    X; A
    X && A
    X || A
    X | A
    X & A
    (A⏎X)
    { A⏎} | X
    if X; then A⏎fi
    if true; then A⏎else X; fi
    for i in 1; do A⏎X; done
    for i in $(X); do A⏎done
    while X; do A⏎done
    echo "a $(X) b"; A
    echo `X`; A
    cat <(X); A
    A⏎echo a > >(X)
    A⏎cat <<END⏎$(X)⏎END
    A⏎cat <<END | X⏎a⏎END
    A⏎cat <<< "$(X)"
    NAME=$(X); A
    CI=$(X) A
    A⏎timeout 5 X
    A⏎ls | xargs X
    A⏎find . -exec X \;
    A⏎[ -n "$(X)" ]
"#;

const UNCOVERED: [&str; 7] =
    ["mytool", "git push", "cat /etc/hosts", "rm src/a.rs", "touch .git/x", "env LD_PRELOAD=x ls", "rg --pre x y"];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_uncovered_part_anywhere_makes_an_allowed_command_ask(
        allowed in select(commands(EVERYDAY)),
        inner in select(commands(PLACES)),
        outer in select(commands(PLACES)),
        part in select(&UNCOVERED[..]),
    ) {
        let put = |place: &str, command: &str, part: &str| {
            let (before, after) = place.split_once('X').unwrap();
            let fill = |text: &str| text.split_inclusive(|each: char| !each.is_alphabetic()).map(|word| match word.strip_prefix('A') {
                Some(rest) if !rest.starts_with(char::is_alphabetic) => format!("{command}{rest}"),
                _ => word.into(),
            }).collect::<String>();
            format!("{}{part}{}", fill(before), fill(after))
        };
        let with = |part| put(&outer, &format!("({}\n)", put(&inner, &allowed, part)), "true");
        prop_assert_eq!(outcome(&[Scope::everyday()], with(part)), "ask", "{}", with(part));
    }
}

#[test]
fn each_place_is_allowed_when_its_part_is_covered() {
    let covered = commands(PLACES)
        .into_iter()
        .map(|place| place.replace("NAME", "name").replace('A', "ls").replace('X', "wc -l"));
    let asked = Vec::from_iter(covered.filter(|command| outcome(&[Scope::everyday()], &**command) != "allow"));
    assert_eq!(asked, ["CI=$(wc -l) ls"]);
}
