use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
enum Size {
    #[serde(rename = "12 inches")]
    Foot,
    Mb,
    Megabyte,
    #[serde(rename = "Kb")]
    Kilobit,
}
