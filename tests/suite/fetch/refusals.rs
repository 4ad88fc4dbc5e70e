//! Tests that a repository's text cannot steer `fetch`, and that a check stays offline.

use super::site::{Site, application};
use crate::support::{NOTHING, text};

fn listing(url: &str) -> Site {
    Site::new(&[("kustomization.yaml", &format!("resources:\n  - '{url}'\n"))])
}

#[test]
fn unsafe_references_are_refused_before_any_program_runs() {
    let refusals = [
        ("http://files.example/a.yaml", "--allow-host files.example"),
        ("https://localhost/a.yaml", "--allow-host localhost"),
        (
            "https://web.LOCALHOST./a.yaml",
            "--allow-host web.localhost",
        ),
        ("https://192.0.2.1/a.yaml", "--allow-host 192.0.2.1"),
        ("https://0xc0000201/a.yaml", "--allow-host 192.0.2.1"),
        ("https://[2001:db8::1]/a.yaml", "--allow-host [2001:db8::1]"),
        ("git@3221225985:team/shop", "--allow-host 192.0.2.1"),
        ("ssh://git@0xc0.0.2.1/team/shop", "--allow-host 192.0.2.1"),
        ("https://files.example\\@192.0.2.1/a.yaml", "backslash"),
        ("ftp://files.example/a.yaml", "not `ftp`"),
        ("git://git.example/team/shop", "not `git`"),
        ("file:///srv/team/shop", "not `file`"),
        ("ssh://-oProxyCommand=x/team/shop", "no valid name"),
        ("git@git.example:-x/shop", "neither a URL"),
        (
            "https://git.example/team/shop//a?ref=--upload-pack=x",
            "no name of a branch",
        ),
        (
            "https://git.example/team/shop//a/../..",
            "leaves its repository",
        ),
    ];
    for (url, complaint) in refusals {
        let site = listing(url);
        site.run("fetch --dry-run").assert_exits_with_2(complaint);
        site.run("fetch")
            .assert_exits_with_2("kustomization.yaml:2:5: ");
        assert_eq!(site.take_calls(), NOTHING, "{url}");
    }
}

#[test]
fn hosts_are_allowed_and_limited_by_name_or_with_a_port() {
    let site = listing("http://files.example:8080/a.yaml");
    let status = |options: &str| site.run(&format!("fetch --dry-run {options}")).status;
    assert_eq!(status("--allow-host FILES.example"), 0);
    assert_eq!(
        status("--allow-host files.example:8080 --only-host files.example"),
        0
    );
    assert_eq!(status("--allow-host files.example:80"), 2);
    assert_eq!(status("--allow-host example"), 2);
    assert_eq!(status("--only-host files.example"), 2);
    assert_eq!(
        status("--allow-host files.example --only-host other.example"),
        2
    );
}

#[test]
fn no_config_file_allows_a_host_or_names_the_cache() {
    for key in ["allow-host: [files.example]", "cache-dir: here"] {
        let site = Site::new(&[(".vpalint.yaml", key)]);
        site.run("fetch --dry-run")
            .assert_exits_with_2("unknown field");
    }
}

#[test]
fn a_redirect_is_judged_like_a_reference() {
    let refusals = [
        ("http://files.example/b.yaml", "plain http"),
        ("https://192.0.2.1/b.yaml", "an address"),
        ("file:///srv/b.yaml", "not `file`"),
    ];
    for (target, complaint) in refusals {
        let site = listing("https://files.example/a.yaml");
        site.served.write("files.example/a.yaml.redirect", target);
        site.run("fetch").assert_exits_with_2(complaint);
        assert_eq!(site.take_calls().len(), 1);
    }
    let site = listing("https://files.example/a.yaml");
    site.served.write(
        "files.example/a.yaml.redirect",
        "https://files.example/a.yaml",
    );
    site.run("fetch").assert_exits_with_2("more than 10 times");
}

#[test]
fn a_host_that_the_index_names_is_judged_and_gets_no_login() {
    let site = Site::with_chart("{}", &[]);
    let index = site.served.read("charts.example/index.yaml");
    site.served.write(
        "charts.example/index.yaml",
        index.replace("[web-", "[https://cdn.example/web-"),
    );
    std::fs::create_dir(site.served.path.join("cdn.example")).unwrap();
    let archive = |host: &str| site.served.path.join(host).join("web-1.0.0.tgz");
    std::fs::rename(archive("charts.example"), archive("cdn.example")).unwrap();
    let logins = "repositories:\n  - {name: own, url: 'https://charts.example/', username: ada, password: hunter2}\n";
    site.served.write("repositories.yaml", logins);
    site.run("fetch --only-host charts.example")
        .assert_exits_with_2("no --only-host names cdn.example");
    assert_eq!(site.take_calls().len(), 1);

    site.fetch("");
    let calls = site.take_calls();
    assert!(
        calls[0].ends_with("-- https://charts.example/index.yaml user = \"ada:hunter2\""),
        "{calls:?}"
    );
    assert!(
        calls[1].ends_with("-- https://cdn.example/web-1.0.0.tgz "),
        "{calls:?}"
    );
}

#[test]
fn credentials_are_neither_printed_nor_stored_nor_passed_on() {
    let site = Site::with_chart("{hpa: {min: 9}}", &[]);
    let with_login = application(
        "https://ada:hunter2@charts.example",
        "1.0.0",
        "{hpa: {min: 9}}",
    );
    site.repo.write("app.yaml", &with_login);
    let remote = "resources:\n  - https://ada:hunter2@files.example/a.yaml?token=hunter2\n  - https://ada:hunter2/x@files.example/b.yaml\n";
    site.repo.write("base/kustomization.yaml", remote);
    site.served.write(
        "files.example/a.yaml.redirect",
        "https://cdn.example/a.yaml?signature=hunter2",
    );
    let printed = format!("{:?}{:?}", site.run("fetch --dry-run"), site.run("fetch"));
    assert!(
        printed.contains("status 404") && !printed.contains("hunter2"),
        "{printed}"
    );
    let calls = site.take_calls();
    let redirected = calls
        .iter()
        .find(|call| call.contains("cdn.example"))
        .unwrap();
    assert!(!redirected.contains("ada"), "{redirected}");

    let excerpts = site.run("--min-severity info .").stdout;
    assert!(
        excerpts.contains("***@files.example") && !excerpts.contains("ada:"),
        "{excerpts}"
    );
    for name in site
        .repo
        .files()
        .iter()
        .filter(|name| name.starts_with(".git/cache"))
    {
        assert!(
            !format!("{name}{}", site.repo.read(name)).contains("hunter2"),
            "{name}"
        );
    }
    site.repo
        .write("app.yaml", with_login.replace("hunter2", "rotated"));
    assert_eq!(site.found("."), ["hpa-invalid@app.yaml:11"]);
}

#[test]
fn fetch_is_advised_only_where_it_would_help() {
    let help = |repository: &str, version: &str| {
        let site = Site::new(&[("app.yaml", &application(repository, version, "{}"))]);
        text(&site.finding("not-checked")["help"]).to_string()
    };
    assert!(help("https://charts.example", "1.0.0").starts_with("run `vpalint fetch`, or"));
    assert!(help("http://charts.example", "1.0.0").contains("--allow-host"));
    for (repository, version) in [
        ("s3://bucket/charts", "1.0.0"),
        ("https://charts.example", "${VERSION}"),
        ("${REPOSITORY}", "1.0.0"),
    ] {
        assert!(
            !help(repository, version).contains("fetch"),
            "{repository} {version}"
        );
    }
}

#[test]
fn a_check_starts_no_program_that_connects() {
    let site = Site::with_chart("{}", &[]);
    site.repo.write(
        "base/kustomization.yaml",
        "resources: ['https://git.example/team/shop//a']",
    );
    for _ in ["before fetch", "after fetch"] {
        for arguments in [".", "inventory .", "render .", "--fix ."] {
            assert_eq!(site.run(arguments).status, 0);
        }
        assert_eq!(site.take_calls(), NOTHING);
        site.run("fetch");
        assert!(!site.take_calls().is_empty());
    }
}

/// A program cannot open a socket without these functions of the C library, unless it makes system
/// calls itself. `ci/fetch_end_to_end.py` watches those.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_binary_imports_no_function_that_opens_a_socket() {
    let binary = std::fs::read(env!("CARGO_BIN_EXE_vpalint")).unwrap();
    // The names of the imported functions stand together, near the start of the file.
    let known = memchr::memmem::find(&binary, b"\0__libc_start_main\0").unwrap();
    let names = &binary[known.saturating_sub(8192)..known + 8192];
    let imports =
        |name: &str| memchr::memmem::find(names, format!("\0{name}\0").as_bytes()).is_some();
    assert!(imports("getcwd") && imports("waitpid"));
    for name in ["socket", "connect", "getaddrinfo"] {
        assert!(!imports(name), "{name}");
    }
}
