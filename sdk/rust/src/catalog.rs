//! The host's catalog of log patterns. It needs the `catalog` grant.

use serde::{Deserialize, Serialize};

use crate::{Call, Result, host_function};

host_function!(SEARCH = "catalog.search");
host_function!(GET = "catalog.get");
host_function!(SERVICES = "catalog.services");
host_function!(MATCH = "catalog.match");
host_function!(LIST_SERVICES = "catalog.list_services");

/// Selects patterns. Its filters combine with AND, and an empty one is off.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Query<'a> {
    /// Part of the template, in any letter case.
    #[serde(rename = "query", skip_serializing_if = "str::is_empty")]
    pub text: &'a str,
    /// The service's whole name, in any letter case.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub service: &'a str,
    /// `known`, `unknown` or `spike`.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub verdict: &'a str,
    /// The rule's exact name.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub rule_name: &'a str,
    /// Last seen since an RFC 3339 time, or within a span such as `7d`.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub since: &'a str,
    /// `count_desc` (the default), `last_seen_desc` or `first_seen_desc`.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub order_by: &'a str,
    /// 20 by default, at most 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
}

/// A [`Query`] with further filters, and a place to go on from.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PageQuery<'a> {
    /// The other filters, the order and the limit.
    #[serde(flatten)]
    pub query: Query<'a>,
    /// Last seen before this time. Written as `since` is.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub until: &'a str,
    /// First seen at or after this time. Written as `since` is.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub first_seen_since: &'a str,
    /// An exact tag.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub tag: &'a str,
    /// The `next_cursor` of the page before, with the same filters and order.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub cursor: &'a str,
    /// Asks for [`Page::hint`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hint: bool,
}

/// Asks which patterns a log line belongs to.
#[derive(Clone, Debug, Default, Serialize)]
pub struct MatchQuery<'a> {
    /// The line as it was logged, with or without a header.
    pub line: &'a str,
    /// The service's whole name, in any letter case.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub service: &'a str,
    /// 3 by default, at most 20.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
}

/// Selects a page of services.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ServiceQuery<'a> {
    /// Part of the name, in any letter case.
    #[serde(rename = "query", skip_serializing_if = "str::is_empty")]
    pub text: &'a str,
    /// 20 by default, at most 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before, with the same text.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub cursor: &'a str,
}

/// One page of the services that match a query, by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ServicePage {
    pub total_matched: u64,
    pub services: Vec<Service>,
    /// `None` on the last page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// One page of the patterns that match a query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Page {
    pub total_matched: u64,
    pub patterns: Vec<Pattern>,
    /// `None` on the last page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// If asked for and nothing matches, what to try instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// How old the answer is, if the host serves a copy of a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_seconds: Option<u64>,
}

/// One kind of log message. Its times are RFC 3339 in UTC.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Pattern {
    pub id: String,
    pub template: String,
    pub service: String,
    pub source: String,
    pub rule_name: String,
    /// Empty counts as unknown.
    pub verdict: String,
    pub tags: Vec<String>,
    pub count: i64,
    pub baseline: f64,
    pub first_seen: String,
    pub last_seen: String,
}

/// A source of log messages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Service {
    pub name: String,
    pub first_seen: String,
    pub pattern_count: u64,
}

/// Returns the patterns that match a query.
pub fn search(call: &mut Call, query: &Query) -> Result<Page> {
    SEARCH.call(call, query)
}

/// Is [`search`] with further filters, and for any page.
pub fn search_page(call: &mut Call, query: &PageQuery) -> Result<Page> {
    SEARCH.call(call, query)
}

/// Returns the patterns whose templates a line fits, the best fit first.
pub fn match_line(call: &mut Call, query: &MatchQuery) -> Result<Vec<Pattern>> {
    MATCH.call(call, query).map(|page: Page| page.patterns)
}

/// Returns a page of the services that match a query.
pub fn list_services(call: &mut Call, query: &ServiceQuery) -> Result<ServicePage> {
    LIST_SERVICES.call(call, query)
}

/// Returns the pattern with that id, if there is one.
pub fn get(call: &mut Call, id: &str) -> Result<Option<Pattern>> {
    #[derive(Serialize)]
    struct Request<'a> {
        id: &'a str,
    }
    #[derive(Deserialize)]
    struct Reply {
        pattern: Option<Pattern>,
    }
    GET.call(call, &Request { id }).map(|reply: Reply| reply.pattern)
}

/// Returns the service with that name, in any letter case, or else all services.
pub fn services(call: &mut Call, name: Option<&str>) -> Result<Vec<Service>> {
    #[derive(Serialize)]
    struct Request<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'a str>,
    }
    #[derive(Deserialize)]
    struct Reply {
        services: Vec<Service>,
    }
    SERVICES.call(call, &Request { name }).map(|reply: Reply| reply.services)
}
