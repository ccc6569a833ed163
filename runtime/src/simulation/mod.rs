//! Calls on a simulated clock, against simulated providers. Nothing here waits or opens a socket.

mod mixes;
mod provider;
mod rules;
mod world;
