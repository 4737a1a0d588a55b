//! Records and lookups. The commands that change them are in `manage`.

pub(crate) mod accounts;
pub(crate) mod environments;
pub(crate) mod links;
pub(crate) mod namespaces;
pub(crate) mod rules;
pub(crate) mod subjects;
pub(crate) mod tags;
pub(crate) mod teams;
pub(crate) mod topics;

pub use accounts::{Access, Actor, Intent, Membership, Token, User};
pub use countersign_registry::Credentials;
pub use countersign_registry::Transport;
pub use countersign_registry::pubsub::ENDPOINT as PUBSUB_ENDPOINT;
pub use countersign_registry::pubsub::project_url;
pub use environments::{Environment, Policy, RegistryKind};
pub use links::{Contract, Link, LinkRole};
pub use namespaces::{Namespace, NamespaceMode};
pub use rules::{Enforcement, Rule, RuleKind};
pub use subjects::{Part, SharedSubject, Subject, topic_of, value_subject};
pub use tags::TagReviewer;
pub use teams::{Member, Role, Team};
pub use topics::{Lifecycle, Topic, TopicFilter};

pub(crate) use accounts::{Cause, select_users};
pub(crate) use environments::{RemoteSubject, Stored};
pub(crate) use links::{covers, select_links};
pub(crate) use subjects::{join_owner, subject_columns};
pub(crate) use teams::owner_columns;
