use leptos::prelude::*;
use leptos::tachys::html::InertElement;

/// Always beside words, so hidden from screen readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Logo,
    Dashboard,
    Topics,
    Shared,
    Check,
    Request,
    Promote,
    Inbox,
    Teams,
    Log,
    Rules,
    Admin,
    Clock,
    Cross,
    Warning,
    Info,
    Comment,
    Menu,
}

impl Icon {
    pub fn view(self) -> AnyView {
        let path = match self {
            Self::Logo => "M1.5 8.5l3 3 6-7M8 11l.5.5 6-7",
            Self::Dashboard => {
                "M2.5 2.5h4.5v4.5H2.5zM9 2.5h4.5v4.5H9zM2.5 9h4.5v4.5H2.5zM9 9h4.5v4.5H9z"
            }
            Self::Topics => "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
            Self::Shared => "M6 2.5h4v4H6zM2 10h4v3.5H2zM10 10h4v3.5h-4zM8 6.5v1.75M4 10V8.25h8V10",
            Self::Check => "M3 8.5l3.5 3.5L13 4.5",
            Self::Request => "M4 2h5l3.5 3.5V14H4zM6.5 9.5h3.5M8.25 7.75v3.5",
            Self::Promote => "M2.5 8h11M9.5 4l4 4-4 4",
            Self::Inbox => "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
            Self::Teams => {
                "M6 7.5a2.25 2.25 0 100-4.5 2.25 2.25 0 000 4.5zM1.5 13.5a4.5 4 0 019 0M10.5 3.2a2.2 2.2 0 010 4.2M12.2 10a4 4 0 012.3 3.5"
            }
            Self::Rules => "M8 2l5 2v4c0 3-2.2 5-5 6-2.8-1-5-3-5-6V4zM6 8l1.5 1.5L10.5 6.5",
            Self::Log => "M2.5 4h11M2.5 8h11M2.5 12h7",
            Self::Menu => "M2.5 4h11M2.5 8h11M2.5 12h11",
            Self::Admin => "M2 5h12M2 11h12M6 3v4M10.5 9v4",
            Self::Clock => "M8 14A6 6 0 108 2a6 6 0 000 12zM8 5v3l2 1.5",
            Self::Cross => "M4 4l8 8M12 4l-8 8",
            Self::Warning => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
            Self::Info => "M8 14A6 6 0 108 2a6 6 0 000 12zM8 7.5V11M8 5v.01",
            Self::Comment => "M2.5 3h11v8H7l-3 2.5V11H2.5z",
        };
        // As text, since a page has dozens and nothing in them is anyone's words.
        let svg = format!(
            r#"<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{path}"/></svg>"#
        );
        InertElement::new(svg).into_any()
    }
}
