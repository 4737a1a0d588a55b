//! A secret setting can also come from a file, as container platforms hand them over.

use anyhow::{Context, Result, ensure};
use secrecy::{ExposeSecret, SecretString};

/// What was given as a flag or as `variable`, or else the file that `<variable>_FILE` names.
pub fn given_or_in_file(
    given: Option<&SecretString>,
    variable: &str,
) -> Result<Option<SecretString>> {
    let given = given.filter(|secret| !secret.expose_secret().is_empty()).cloned();
    let Some(path) = std::env::var_os(format!("{variable}_FILE")).filter(|path| !path.is_empty())
    else {
        return Ok(given);
    };
    ensure!(given.is_none(), "{variable} and {variable}_FILE are both set; keep one");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}, which {variable}_FILE names", path.display()))?;
    let secret = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    ensure!(!secret.is_empty(), "{}, which {variable}_FILE names, is empty", path.display());
    Ok(Some(secret.into()))
}
