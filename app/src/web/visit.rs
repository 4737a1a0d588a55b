//! One request for a page, from a [`Guest`] or, as a [`Visit`], from someone signed in.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, DefaultBodyLimit, FromRequest, Request};
use axum::http::header::{CACHE_CONTROL, USER_AGENT};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use countersign_workflow::manage::{Caller, SESSION_LIFE};
use countersign_workflow::{Actor, Code, Error, Oidc, Paging, Workflow};
use leptos::prelude::*;
use secrecy::{ExposeSecret, SecretString};

use super::cookies::{FLASH, SESSION, SIGN_ON, cookie};
use super::failure::Failure;
use super::repeats::Posted;
use super::{Form, PageId, Reply, Site, paths};
use crate::components::{Choices, Chrome, choices, document, empty, link};

/// A guest sends no more than a name and a password.
const MAX_GUEST_BYTES: usize = 32 * 1024;

#[derive(Clone)]
pub struct Guest {
    pub site: Site,
    pub form: Form,
    pub caller: Caller,
    uri: Uri,
    cookies: CookieJar,
}

pub struct Visit {
    guest: Guest,
    pub actor: Actor,
}

impl Guest {
    /// Leaves the body unread.
    pub(super) fn arriving(site: &Site, request: &Request) -> Self {
        let peer = request.extensions().get::<ConnectInfo<SocketAddr>>();
        let browser = request.headers().get(USER_AGENT).and_then(|value| value.to_str().ok());
        Self {
            site: site.clone(),
            form: Form::from_urlencoded(request.uri().query().unwrap_or_default().as_bytes()),
            caller: Caller {
                address: peer.map(|peer| peer.ip().to_string()).unwrap_or_default(),
                browser: browser.unwrap_or_default().to_owned(),
            },
            uri: request.uri().clone(),
            cookies: CookieJar::from_headers(request.headers()),
        }
    }

    pub(super) async fn identify(self) -> Result<Option<Visit>, Error> {
        let actor = self.workflow().actor_of_session(self.session()).await?;
        Ok(actor.map(|actor| Visit { guest: self, actor }))
    }

    /// The fields of the address, and those of the posted body.
    pub(super) async fn read_form(&self, mut request: Request) -> Result<Form, Error> {
        if self.workflow().actor_of_session(self.session()).await?.is_none() {
            DefaultBodyLimit::max(MAX_GUEST_BYTES).apply(&mut request);
        }
        let mut form = self.form.clone();
        form.read_body(request).await.map(|()| form)
    }

    fn take_form(&mut self, mut request: Request) -> Result<(), Failure> {
        if let Some(Posted(form)) = request.extensions_mut().remove() {
            self.form = form?;
        }
        Ok(())
    }

    pub fn workflow(&self) -> &Workflow {
        &self.site.workflow
    }

    pub fn session(&self) -> &str {
        self.cookies.get(SESSION).map_or("", |cookie| cookie.value())
    }

    pub fn sign_on_begun(&self) -> &str {
        self.cookies.get(SIGN_ON).map_or("", |cookie| cookie.value())
    }

    /// With an empty text, it takes what was begun away.
    pub fn with_sign_on(&self, begun: &str, response: impl IntoResponse) -> Response {
        let life = if begun.is_empty() { Duration::ZERO } else { Oidc::TIME_TO_SIGN_IN };
        (CookieJar::new().add(cookie(&self.site, SIGN_ON, begun, life)), response).into_response()
    }

    pub fn path(&self) -> &str {
        self.uri.path()
    }

    /// The path with its query.
    pub fn address(&self) -> &str {
        self.uri.path_and_query().map_or("/", |address| address.as_str())
    }

    pub fn query(&self) -> &str {
        self.uri.query().unwrap_or_default()
    }

    /// Stands in for an empty list. If its filters left nothing, it offers to clear them.
    pub fn empty_list(&self, title: &'static str, advice: impl IntoView + 'static) -> AnyView {
        let mut filters = url::form_urlencoded::parse(self.query().as_bytes());
        match filters.any(|(name, value)| name != "sort" && !value.is_empty()) {
            true => empty("Nothing matches", link(self.path(), "Clear the filters")),
            false => empty(title, advice),
        }
    }

    pub fn paging(&self) -> Paging {
        Paging { cursor: self.form.filled("cursor").map(str::to_owned), limit: None }
    }

    /// This page, with its filters, at another place in its list.
    pub fn at_cursor(&self, cursor: Option<&str>) -> String {
        let query = url::form_urlencoded::parse(self.query().as_bytes());
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(query.filter(|(name, _)| name != "cursor"))
            .extend_pairs(cursor.map(|cursor| ("cursor", cursor)))
            .finish();
        format!("{}?{query}", self.path())
    }

    /// The address of this list, with its filters, as a file.
    pub fn as_file(&self, format: &str) -> String {
        self.at_cursor(None).replacen('?', &format!("/{format}?"), 1)
    }

    /// Keeps a refusal for the page to show. A fault is passed on.
    pub fn refuse(&mut self, error: Error) -> Result<(), Failure> {
        match error {
            Error::Refused(refusal) => {
                self.form.refuse(*refusal);
                Ok(())
            }
            fault @ Error::Fault(_) => Err(fault.into()),
        }
    }

    /// Redirects, and has the next page say `news`.
    pub fn done(&self, path: &str, news: &str) -> Response {
        let jar = CookieJar::new().add(cookie(&self.site, FLASH, news, Duration::from_secs(30)));
        (jar, Redirect::to(path)).into_response()
    }

    /// Adds a new session to a response, or with `None` takes the session away.
    pub fn with_session(
        &self,
        session: Option<&SecretString>,
        response: impl IntoResponse,
    ) -> Response {
        let (token, life) =
            session.map_or(("", Duration::ZERO), |token| (token.expose_secret(), SESSION_LIFE));
        (CookieJar::new().add(cookie(&self.site, SESSION, token, life)), response).into_response()
    }

    /// A page without navigation.
    pub fn render<V: IntoView + 'static>(&self, title: &str, body: impl FnOnce() -> V) -> Response {
        self.render_in(Chrome::Bare, title, || body().into_any())
    }

    fn render_in(
        &self,
        chrome: Chrome<'_>,
        title: &str,
        body: impl FnOnce() -> AnyView,
    ) -> Response {
        let news =
            self.cookies.get(FLASH).map(|cookie| cookie.value()).filter(|news| !news.is_empty());
        let html = Owner::new().with(|| {
            provide_context(Arc::new(self.form.clone()));
            provide_context(PageId::new());
            let body = body().to_html();
            document(&self.site, chrome, title, news, self.form.claim_refusal(|_| true), body)
        });
        let status = self
            .form
            .refusal()
            .and_then(|refusal| StatusCode::from_u16(refusal.code.status()).ok());
        let jar = news.map(|_| CookieJar::new().add(cookie(&self.site, FLASH, "", Duration::ZERO)));
        // Not `no-store`, under which the back button would empty a form.
        (status.unwrap_or_default(), [(CACHE_CONTROL, "private, no-cache")], jar, Html(html))
            .into_response()
    }
}

impl Visit {
    pub async fn render<V: IntoView + 'static>(
        &self,
        title: &str,
        body: impl FnOnce() -> V,
    ) -> Reply {
        let counts = self.workflow().open_page(&self.actor, self.address()).await?;
        let pause = if counts.is_paused { self.workflow().pause().await? } else { None };
        let chrome = Chrome::SignedIn { actor: &self.actor, counts, path: self.path(), pause };
        Ok(self.render_in(chrome, title, || {
            provide_context(counts);
            provide_context(pause);
            body().into_any()
        }))
    }

    pub async fn environment_choices(&self) -> Result<Choices, Error> {
        Ok(choices(
            self.workflow().environments().await?.into_iter().map(|environment| environment.name),
        ))
    }

    pub async fn team_choices(&self) -> Result<Choices, Error> {
        Ok(choices(self.workflow().team_names().await?))
    }

    /// Ends a `POST` whose success leads back to its own page. Otherwise `page` shows the refusal.
    pub async fn settle<F: Future<Output = Reply>>(
        mut self,
        outcome: Result<&str, Error>,
        page: impl FnOnce(Self) -> F,
    ) -> Reply {
        match outcome {
            Ok(news) => Ok(self.done(self.address(), news)),
            Err(mut error) => {
                // The page is there, so what it offered has gone since.
                if let Error::Refused(refusal) = &mut error
                    && refusal.code == Code::NotFound
                {
                    refusal.code = Code::StaleRevision;
                    refusal.message += " This page now shows how things stand.";
                }
                self.refuse(error)?;
                page(self).await
            }
        }
    }
}

impl Deref for Visit {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        &self.guest
    }
}

impl DerefMut for Visit {
    fn deref_mut(&mut self) -> &mut Guest {
        &mut self.guest
    }
}

impl FromRequest<Site> for Guest {
    type Rejection = Failure;

    async fn from_request(request: Request, site: &Site) -> Result<Self, Failure> {
        let mut guest = Self::arriving(site, &request);
        guest.take_form(request)?;
        Ok(guest)
    }
}

impl FromRequest<Site> for Visit {
    type Rejection = Reply;

    async fn from_request(request: Request, site: &Site) -> Result<Self, Reply> {
        let fail = |error: Error| Err(Failure::from(error));
        let guest = Guest::arriving(site, &request);
        let Some(mut visit) = guest.clone().identify().await.map_err(fail)? else {
            return Err(Ok(ask_to_sign_in(&guest, request.method())));
        };
        visit.take_form(request).map_err(Err)?;
        Ok(visit)
    }
}

fn ask_to_sign_in(guest: &Guest, method: &Method) -> Response {
    let here = guest.address();
    if here == "/sign-out" || (here == "/" && method == Method::GET) {
        return Redirect::to("/sign-in").into_response();
    }
    if method != Method::POST {
        return Redirect::to(&format!("/sign-in?next={}", paths::encode(here))).into_response();
    }
    // No redirect: while the browser stays here, a reload sends all that was typed again.
    let page = guest.render("Your session has ended", || {
        view! {
            <h1>"Your session has ended"</h1>
            <p>
                "What you typed is not lost. Sign in in a new tab, then reload this one to send \
                 it again."
            </p>
            <a class="button primary" href="/sign-in" target="_blank">
                "Sign in in a new tab"
            </a>
        }
    });
    (StatusCode::UNAUTHORIZED, page).into_response()
}
