//! Prepares what the binary embeds: the style sheet, and the islands compiled for the browser.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    // Whatever compiles the pages again must also check the bundle, or their islands could differ.
    for input in ["Cargo.lock", "Cargo.toml", "app", "migrations", "style"] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    for sources in
        entries("../crates")?.iter().map(|each| each.join("src")).filter(|each| each.exists())
    {
        println!("cargo::rerun-if-changed={}", sources.display());
    }
    if !is_erased() {
        println!(
            "cargo::warning=This builds faster with RUSTFLAGS=\"--cfg erase_components\", \
             and works without."
        );
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // For `cargo install --git`, as `crates/schema/build.rs` explains.
    if Path::new("../.cargo-ok").exists() {
        println!("cargo::rerun-if-changed={}", out.join("missing").display());
    }
    fs::write(out.join("app.css"), style_sheet()?)?;
    for file in ["boot.js", "forms.js", "icon.svg"] {
        fs::copy(Path::new("../app").join(file), out.join(file))?;
    }

    let wasm_library = wasm_library()?;
    if wasm_library.exists() {
        build_islands(&out)?;
    } else {
        println!(
            "cargo::warning=Building without the browser bundle, so pages use plain forms only. \
             To get it: rustup target add {WASM}"
        );
        // While this is missing the script runs each time, so it notices when the target arrives.
        println!("cargo::rerun-if-changed={}", wasm_library.display());
        for file in ["app.js", "app_bg.wasm", "bound"] {
            fs::write(out.join(file), "")?;
        }
    }

    // The address changes with the content, so browsers may keep the files for ever.
    let assets = ["app.css", "boot.js", "forms.js", "icon.svg", "app.js", "app_bg.wasm"];
    let digest = digest_of(assets.map(|asset| out.join(asset)))?;
    println!("cargo::rustc-env=ASSET_FOLDER=/assets/{digest}");
    Ok(())
}

fn style_sheet() -> Result<String> {
    let mut files = entries("../style")?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    files.sort_by_key(|file| (!file.ends_with("tokens.css"), !file.ends_with("base.css")));
    files.iter().map(|file| Ok(fs::read_to_string(file)?)).collect()
}

/// Where this compiler keeps the standard library for browsers, if it has one.
fn wasm_library() -> Result<PathBuf> {
    let answer = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", WASM])
        .output()?;
    Ok(String::from_utf8(answer.stdout)?.trim().into())
}

fn build_islands(out: &Path) -> Result<()> {
    let wasm = compile_islands(out)?;
    // Binding takes seconds, and most runs find the same module as the last.
    let (digest, stamp) = (digest_of([&wasm])?, out.join("bound"));
    if fs::read_to_string(&stamp).is_ok_and(|bound| bound == digest) {
        return Ok(());
    }
    fs::write(&stamp, "")?;
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("app")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(out)?;
    Ok(fs::write(stamp, digest)?)
}

fn compile_islands(out: &Path) -> Result<PathBuf> {
    // The outer build holds the lock on its own folder.
    let target =
        out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("browser");
    let profile = if env::var("PROFILE")? == "debug" { "bundle-dev" } else { "bundle" };
    let status = Command::new(env::var("CARGO")?)
        .current_dir("../app")
        .args(["rustc", "--locked", "--features", "hydrate"])
        .args(["--lib", "--crate-type", "cdylib", "--profile", profile, "--target", WASM])
        .arg("--target-dir")
        .arg(&target)
        // Cargo compares times, so it would keep what another checkout left in this folder.
        .args([
            "--",
            &format!("-Cmetadata={}", digest_of(["../app/src/islands", "../app/src/lib.rs"])?),
        ])
        // The server's HTML and the bundle must agree on this setting.
        .env(
            "CARGO_ENCODED_RUSTFLAGS",
            if is_erased() { "--cfg\u{1f}erase_components" } else { "" },
        )
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    ensure!(status.success(), "the browser bundle did not build");
    Ok(target.join(WASM).join(profile).join("countersign_app.wasm"))
}

fn is_erased() -> bool {
    env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some()
}

/// Of the content of these files and folders.
fn digest_of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        let path = path.as_ref();
        let content =
            if path.is_dir() { digest_of(entries(path)?)?.into() } else { fs::read(path)? };
        hasher.write(&content);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

fn entries(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
