//! The presenters: the characters on the page, which campaigns each presents, and where their art comes from.

use crate::core::prelude::*;
use crate::core::view::parts::link;
use crate::{config, mind};
use anyhow::ensure;
use forkdesk_rules::identity::fold;
use forkdesk_rules::persona::{AssetKind, Persona};
use forkdesk_store::persona;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

pub(crate) fn feature() -> Feature {
    Feature {
        state: Some(|config, _| Ok(Box::new(Cast::new(&config.presenters, &config.minds)?))),
        ..Feature::default()
    }
}

pub const MOODS: [&str; 9] =
    ["idle", "neutral", "thinking", "happy", "surprised", "note", "determined", "triumph", "concerned"];
const FORMATS: [(&str, &str); 3] = [("webp", "image/webp"), ("png", "image/png"), ("svg", "image/svg+xml")];

const BUILT_IN: [(&str, &str); 8] = [
    ("Juniper", "#6fd3c0"),
    ("Marlow", "#8fb4ff"),
    ("Odile", "#d3a6ff"),
    ("Pip", "#ffd479"),
    ("Saffi", "#ff9eb5"),
    ("Tamsin", "#a9e08a"),
    ("Wren", "#7fd8f5"),
    ("Zuri", "#f2b8a0"),
];

#[derive(Clone)]
pub struct Presenter {
    pub name: String,
    tint: String,
    number: usize,
    /// The built-in character whose art is used if there is no `folder`.
    pub looks_like: &'static str,
    pub folder: Option<PathBuf>,
    /// What a persona of the same name adds: a link to its page, and the pose and lighting that it has unlocked.
    persona: Option<Value>,
}

pub struct Cast {
    /// The built-in presenters come first.
    pub presenters: Vec<Presenter>,
    /// In the config's order, so the first pattern that matches wins.
    domains: Vec<(WildMatch, usize)>,
    minds: BTreeMap<String, usize>,
}

/// Picks the same built-in character for the same text, on every desk.
fn stable_choice(text: &str) -> usize {
    usize::from(digest::sha256(&[text.to_lowercase().as_bytes()])[0]) % BUILT_IN.len()
}

fn built_in(number: usize) -> Presenter {
    let (name, tint) = BUILT_IN[number];
    Presenter { name: name.into(), tint: tint.into(), number, looks_like: name, folder: None, persona: None }
}

impl Desk {
    pub fn cast(&self) -> &Cast {
        self.state()
    }
}

impl Cast {
    pub fn new(configured: &[config::Presenter], minds: &[config::Mind]) -> anyhow::Result<Self> {
        let mut cast = Self {
            presenters: (0..BUILT_IN.len()).map(built_in).collect(),
            domains: Vec::new(),
            minds: BTreeMap::new(),
        };
        for config::Presenter { name, campaigns, tint, art } in configured {
            let number = cast.enlist(name);
            let presenter = &mut cast.presenters[number];
            if let Some(tint) = tint {
                let is_hex = tint
                    .strip_prefix('#')
                    .is_some_and(|hex| [3, 6].contains(&hex.len()) && hex.chars().all(|c| c.is_ascii_hexdigit()));
                ensure!(is_hex, "presenter {name} has the tint {tint:?}; write it like \"#c3a4ff\"");
                presenter.tint.clone_from(tint);
            }
            if let Some(art) = art {
                let has_neutral = art_file(art, "neutral").is_some();
                ensure!(has_neutral, "presenter {name} needs a neutral.webp, .png or .svg in {}", art.display());
                presenter.folder = Some(art.clone());
            }
            cast.domains.extend(campaigns.iter().map(|pattern| (WildMatch::new_case_insensitive(pattern), number)));
        }
        for config::Mind { instance, presenter, .. } in minds {
            if let Some(name) = presenter {
                let number = cast.enlist(name);
                cast.minds.insert(instance.clone(), number);
            }
        }
        Ok(cast)
    }

    /// The number of the presenter with this name, which is added if it is new.
    fn enlist(&mut self, name: &str) -> usize {
        self.known(name).unwrap_or_else(|| {
            let number = self.presenters.len();
            self.presenters.push(Presenter { name: name.into(), number, ..built_in(stable_choice(name)) });
            number
        })
    }

    fn known(&self, name: &str) -> Option<usize> {
        self.presenters.iter().position(|known| known.name.to_lowercase() == name.to_lowercase())
    }

    /// The presenter of this name, or else a built-in character under that name.
    pub fn named(&self, name: &str) -> Presenter {
        let likeness = || Presenter { name: name.into(), ..self.presenters[stable_choice(name)].clone() };
        self.known(name).map_or_else(likeness, |number| self.presenters[number].clone())
    }

    /// Who presents when no fork is in view.
    pub fn host(&self) -> &Presenter {
        &self.presenters[self.configured("").unwrap_or(0)]
    }

    fn configured(&self, campaign: &str) -> Option<usize> {
        self.domains.iter().find(|(pattern, _)| pattern.matches(campaign)).map(|(_, number)| *number)
    }

    /// Who presents a question from a mind whose campaign has no presenter. `name` is what the mind calls itself.
    fn of_mind(&self, instance: &str, name: Option<String>) -> Presenter {
        let name = name.unwrap_or_else(|| instance.into());
        match self.minds.get(instance).copied().or(self.known(&name)).or(self.known(instance)) {
            Some(number) => self.presenters[number].clone(),
            None => Presenter { name, ..self.presenters[stable_choice(instance)].clone() },
        }
    }
}

impl Presenter {
    pub fn art_path(&self) -> String {
        format!("/cast/{}", self.number)
    }

    /// The JSON from which the page's script draws this presenter.
    pub fn describe(&self) -> String {
        json!({"name": self.name, "tint": self.tint, "art": self.art_path(), "persona": self.persona}).to_string()
    }

    pub fn dressed_as(self, Persona { name, state, .. }: &Persona) -> Self {
        let (pose, lighting) = (state.wears(AssetKind::Pose), state.wears(AssetKind::Lighting));
        Self { persona: Some(json!({"page": link("/persona", name), "pose": pose, "lighting": lighting})), ..self }
    }
}

/// File names are matched without case, as they would be on the Windows or macOS that they may have come from.
pub fn art_file(folder: &Path, mood: &str) -> Option<(PathBuf, &'static str)> {
    let files: Vec<_> = std::fs::read_dir(folder).ok()?.flatten().collect();
    FORMATS.iter().find_map(|(extension, media_type)| {
        let file = files.iter().find(|file| file.file_name().eq_ignore_ascii_case(format!("{mood}.{extension}")))?;
        Some((file.path(), *media_type))
    })
}

/// The campaign's presenter, else the mind's, else the asker if that is a persona, else a built-in one.
pub fn presenter(view: &View, fork: &Fork) -> Result<Presenter> {
    let cast = view.desk.cast();
    let load = |name: String| Ok((fold(&name), persona::get(view.db, &name, view.now)?));
    let personas = view.memo::<HashMap<_, _>>(|| persona::names(view.db)?.into_iter().map(load).collect())?;
    let campaign = fork.wording.campaign.as_deref();
    let presenter = match (cast.configured(campaign.unwrap_or_default()), &fork.mind) {
        (Some(number), _) => cast.presenters[number].clone(),
        (None, Some(link)) => cast.of_mind(&link.instance, mind::view::persona(view, fork)),
        (None, None) if personas.contains_key(&fold(&fork.asker)) => cast.named(&fork.asker),
        (None, None) => cast.presenters[campaign.map_or(0, stable_choice)].clone(),
    };
    Ok(match personas.get(&fold(&presenter.name)) {
        Some(persona) => presenter.dressed_as(persona),
        None => presenter,
    })
}
