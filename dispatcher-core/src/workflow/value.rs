//! The value of a work item.

use std::ops::Deref;
use std::sync::Arc;

/// What a work item gave. Clones share it.
#[derive(Debug, PartialEq, Eq)]
pub enum Value<V> {
    /// That of an empty sequence, or of a job without work.
    Nothing,
    /// What a unit returned.
    One(Arc<V>),
    /// That of parallel work without a reduction.
    List(List<V>),
}

impl<V> Value<V> {
    /// What the unit returned, if this is one unit's value.
    pub fn get(&self) -> Option<&V> {
        match self {
            Self::One(value) => Some(value),
            _ => None,
        }
    }

    /// Every unit's value in it, in order, at any depth.
    pub fn leaves(&self) -> impl Iterator<Item = &V> {
        leaves(std::slice::from_ref(self))
    }
}

pub(super) fn leaves<V>(values: &[Value<V>]) -> impl Iterator<Item = &V> {
    let (mut current, mut outer) = (values.iter(), Vec::new());
    std::iter::from_fn(move || {
        loop {
            match current.next() {
                Some(Value::One(value)) => return Some(&**value),
                Some(Value::List(list)) => outer.push(std::mem::replace(&mut current, list.iter())),
                Some(Value::Nothing) => {}
                None => current = outer.pop()?,
            }
        }
    })
}

impl<V> Clone for Value<V> {
    fn clone(&self) -> Self {
        match self {
            Self::Nothing => Self::Nothing,
            Self::One(value) => Self::One(value.clone()),
            Self::List(list) => Self::List(List(list.0.clone())),
        }
    }
}

/// The values of parallel items, in their order. It derefs to a slice.
#[derive(Debug, PartialEq, Eq)]
pub struct List<V>(Arc<Items<V>>);

#[derive(Debug, PartialEq, Eq)]
struct Items<V>(Vec<Value<V>>);

impl<V> From<Vec<Value<V>>> for List<V> {
    fn from(values: Vec<Value<V>>) -> Self {
        Self(Arc::new(Items(values)))
    }
}

impl<V> Deref for List<V> {
    type Target = [Value<V>];

    fn deref(&self) -> &[Value<V>] {
        &self.0.0
    }
}

impl<V> Drop for Items<V> {
    /// Takes nested lists apart in a loop, since they may be nested deeper than the stack allows.
    fn drop(&mut self) {
        while let Some(value) = self.0.pop() {
            if let Value::List(List(items)) = value
                && let Some(mut items) = Arc::into_inner(items)
            {
                self.0.append(&mut items.0);
            }
        }
    }
}
