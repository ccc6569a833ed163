//! What all clones of a client have in common: a server, and what has been learnt about it.

use std::sync::Arc;

use super::backend::generation::Generate;
use super::catalogue::Catalogue;
use super::server::Server;
use super::vision::Vision;
use crate::call::memory::Memory;

pub(super) struct Shared {
    pub server: Server,
    /// If there is one, it answers in place of the server, which is then never reached.
    pub backend: Option<Generate>,
    /// The client has no key, and refuses a request that brings none.
    pub needs_key_per_request: bool,
    pub memory: Arc<Memory>,
    pub catalogue: Catalogue,
    pub vision: Vision,
}
