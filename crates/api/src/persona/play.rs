//! Pulls, the catalogue, photos, and bonds between personas.

use super::{OnePersona, READER, Whose};
use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::persona::proposal::Provenance;
use forkdesk_rules::persona::{AssetKind, Bond, Prize};

const TOOLSET: &str = "gacha";

operations! {
    /// Draw a pose, an outfit or a lighting. The day's first pull is free.
    GACHA_PULL: Draw => Pulled = Key("gacha.pull", Access::ASKER).tool(TOOLSET, "pull");
    /// Read a persona's catalogue and its latest pulls. To add a photo, propose one.
    ASSET_LIST: Whose => Catalogue = Read("asset.list", READER).tool(TOOLSET, "catalogue");
    /// Read one photo from a catalogue, with its provenance.
    ASSET_GET: ByAsset => Photo = Read("asset.get", READER).tool(TOOLSET, "photo");
    /// Note something that happened in a group of two to four personas.
    BOND_GROUP: InGroup => Bonds = Key("bond.group", Access::ASKER).tool(TOOLSET, "group_bond");
    /// Change how you regard another persona. It does not change how that persona regards you.
    BOND_RELATE: Relate => OnePersona = Key("bond.relate", Access::ASKER).tool(TOOLSET, "relate");
    /// List a persona's groups, and the latest changes in how it regards others.
    BOND_LIST: Whose => Bonds = Read("bond.list", READER).tool(TOOLSET, "bonds");
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pull {
    #[serde(flatten)]
    pub prize: Prize,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Asset {
    /// A prize's name, or a photo's number.
    pub id: String,
    pub kind: AssetKind,
    pub at: Timestamp,
    /// For a prize: its rarity, and the pull that won it.
    pub rarity: Option<String>,
    pub pull: Option<i64>,
    /// For a photo, unless it was erased.
    pub provenance: Option<Provenance>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Catalogue {
    pub assets: Vec<Asset>,
    /// Latest first.
    pub pulls: Vec<Pull>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pulled {
    pub pull: Option<Pull>,
    #[serde(flatten)]
    pub persona: OnePersona,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    /// A retry key of your choice. A second call with the same one does not count twice.
    pub key: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByAsset {
    pub id: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Photo {
    pub asset: Asset,
    /// The image, in base64url. Null if it was erased.
    pub data: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Group {
    pub members: Vec<String>,
    pub bond: Bond,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Regard {
    pub toward: String,
    pub change: i64,
    pub reason: Option<String>,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Bonds {
    pub groups: Vec<Group>,
    /// Latest first.
    pub regards: Vec<Regard>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InGroup {
    /// The names of the other one to three personas.
    pub with: Vec<String>,
    /// One of the events that `bond.react` takes.
    pub event: String,
    /// A retry key of your choice. A second call with the same one does not count twice.
    pub key: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Relate {
    pub toward: String,
    /// From -5 to 5.
    pub change: i64,
    pub reason: String,
    /// A retry key of your choice. A second call with the same one does not count twice.
    pub key: Option<String>,
}
