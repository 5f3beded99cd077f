//! Finds a unit by what others call it.

use std::collections::HashMap;

use super::node::Index;
use crate::error::{Result, refuse};
use crate::workflow::{Name, UnitId};

/// IDs that users chose, and tags. A tag may be in several places, and then names none of them.
#[derive(Default)]
pub(super) struct Names {
    ids: HashMap<UnitId, Index>,
    /// How many units have each, and their indexes XORed: the index, while there is one.
    tags: HashMap<u64, (u32, Index)>,
}

impl Names {
    pub fn check_free(&self, name: &Name) -> Result<()> {
        match name {
            Name::Id(id) if !id.is_explicit() => refuse!(
                InvalidArgument,
                "the ID {id} has the form of those that units get from their position: choose \
                 another"
            ),
            Name::Id(id) if self.ids.contains_key(id) => refuse!(
                InvalidArgument,
                "the ID {id:?} is repeated: give each unit of a job its own"
            ),
            _ => Ok(()),
        }
    }

    pub fn insert(&mut self, name: Name, index: Index) {
        match name {
            Name::Id(id) => drop(self.ids.insert(id, index)),
            Name::Tag(tag) => {
                let (count, indexes) = self.tags.entry(tag).or_default();
                (*count, *indexes) = (*count + 1, *indexes ^ index);
            }
        }
    }

    pub fn remove(&mut self, id: &UnitId, tag: Option<u64>, index: Index) {
        self.ids.remove(id);
        if let Some((count, indexes)) = tag.and_then(|tag| self.tags.get_mut(&tag)) {
            (*count, *indexes) = (*count - 1, *indexes ^ index);
        }
    }

    pub fn find(&self, name: &Name) -> Result<Option<Index>> {
        match name {
            Name::Id(id) => Ok(self.ids.get(id).copied()),
            Name::Tag(tag) => match self.tags.get(tag) {
                None | Some((0, _)) => Ok(None),
                Some(&(1, index)) => Ok(Some(index)),
                Some(_) => refuse!(
                    InvalidArgument,
                    "depends_on has a unit that is repeated in the job: make one for each place"
                ),
            },
        }
    }
}
