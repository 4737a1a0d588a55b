//! What pages read across the other layers. Nothing here changes a request or the catalog.

pub(crate) mod approvals;
pub(crate) mod audit_log;
pub(crate) mod by_change_set;
pub(crate) mod dashboard;
mod export;
pub mod lineage;
pub mod matrix;
pub mod messages;
pub(crate) mod metrics;
pub(crate) mod published_changes;
pub(crate) mod queues;
pub(crate) mod request_list;
pub mod search;
pub(crate) mod tagged_fields;
pub(crate) mod usage;
pub(crate) mod versions_by_environment;

pub use approvals::{ApprovalsFilter, Waiting};
pub use audit_log::{AREAS, AuditFilter, ExportFormat};
pub use dashboard::Week;
pub use export::CSV;
pub use lineage::Chain;
pub use matrix::MatrixFilter;
pub use published_changes::{PublishedChange, ReportFilter};
pub use queues::{Counts, Queue};
pub use request_list::{RequestFilter, StateFilter};
pub use tagged_fields::{Tag, TagFilter, TaggedFields, Tags};
pub use usage::{Usage, UsageIn};
pub use versions_by_environment::{EnvironmentVersions, Promotion};
