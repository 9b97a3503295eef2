//! The page of `vetsh watch --web`: over plain HTTP, and in headless Chromium where that is installed.
#![cfg(test)]

mod access;
mod approvals;
mod bad_link;
mod browser;
#[path = "../common/mod.rs"]
mod common;
mod history;
mod link;
mod pairing;
mod policies;
mod questions;
mod report;
mod rules;
mod server;
