//! The ids of rows, each a type of its own.

use crate::Result;

id!(ChangeSetId);
id!(ClaimId);
id!(DriftId);
id!(EnvironmentId);
id!(LinkId);
id!(RequestId);
id!(SessionId);
id!(SubjectId);
id!(TeamId);
id!(TokenId);
id!(TopicId);
id!(UserId);
id!(VersionId);
id!(WebhookId);

impl TeamId {
    /// Stands for the owners of what was imported and not yet assigned. It has no members.
    pub const NOBODY: Self = Self(0);

    pub fn is_nobody(self) -> bool {
        self == Self::NOBODY
    }

    /// Refuses what is archived, or has no owners who could review a request on `name`.
    pub(crate) fn must_take_requests(self, name: &str, is_archived: bool) -> Result<()> {
        if is_archived {
            refuse!(WrongState, "`{name}` is archived. Its owners can restore it from its page.");
        }
        if self.is_nobody() {
            refuse!(Forbidden, "`{name}` has no owners yet. Ask a superadmin to assign it.");
        }
        Ok(())
    }
}
