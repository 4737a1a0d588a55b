use std::time::Duration;

use axum_extra::extract::cookie::{Cookie, SameSite};

use super::Site;

pub const SESSION: &str = "countersign_session";

/// Carries one sentence across a redirect.
pub const FLASH: &str = "countersign_flash";

/// Carries a sign-in from here to the identity provider and back.
pub const SIGN_ON: &str = "countersign_sign_on";

/// A life of zero removes the cookie.
pub fn cookie(site: &Site, name: &'static str, value: &str, life: Duration) -> Cookie<'static> {
    Cookie::build((name, value.to_owned()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(site.workflow.public_url().scheme() == "https")
        .max_age(life.try_into().unwrap_or_default())
        .build()
}
