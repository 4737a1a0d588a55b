//! Prepares what the binary embeds: the style sheet, and the islands compiled for the browser.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    for input in
        ["style", "app/src/islands", "app/src/lib.rs", "app/boot.js", "app/icon.svg", "Cargo.lock"]
    {
        println!("cargo::rerun-if-changed=../{input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("app.css"), style_sheet()?)?;
    fs::copy("../app/boot.js", out.join("boot.js"))?;
    fs::copy("../app/icon.svg", out.join("icon.svg"))?;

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
        fs::write(out.join("app.js"), "")?;
        fs::write(out.join("app_bg.wasm"), "")?;
    }

    // The address changes with the content, so browsers may keep the files for ever.
    let mut hasher = DefaultHasher::new();
    for asset in ["app.css", "boot.js", "icon.svg", "app.js", "app_bg.wasm"] {
        hasher.write(&fs::read(out.join(asset))?);
    }
    println!("cargo::rustc-env=ASSET_FOLDER=/assets/{:016x}", hasher.finish());
    Ok(())
}

fn style_sheet() -> Result<String> {
    let mut files =
        fs::read_dir("../style")?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    files.sort_by_key(|file| {
        (!file.ends_with("tokens.css"), !file.ends_with("base.css"), file.clone())
    });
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
    // The outer build holds the lock on its own folder. This one serves every profile.
    let target =
        out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("browser");
    // The server's HTML and the bundle must agree on this setting.
    let erased = env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some();
    let status = Command::new(env::var("CARGO")?)
        .args([
            "rustc",
            "--locked",
            "--package",
            "countersign-app",
            "--lib",
            "--crate-type",
            "cdylib",
        ])
        .args(["--features", "hydrate", "--profile", "bundle", "--target", WASM, "--target-dir"])
        .arg(&target)
        .env("CARGO_ENCODED_RUSTFLAGS", if erased { "--cfg\u{1f}erase_components" } else { "" })
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    ensure!(status.success(), "the browser bundle did not build");

    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(target.join(WASM).join("bundle/countersign_app.wasm"))
        .out_name("app")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(out)
}
