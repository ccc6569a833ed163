use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
enum Aliased {
    #[strictly(skip)]
    #[serde(alias = "C")]
    A,
    B,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Renamed {
    #[strictly(skip)]
    #[serde(rename = "old")]
    Old,
    New,
}
