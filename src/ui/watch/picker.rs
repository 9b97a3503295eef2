//! Choosing among the offers of "always" by keys, the same in the terminal interface and in plain lines.

use crate::approval::{Always, Offer};
use crate::manage::propose::{Pick, Width};

/// The offers of one question, with one of them selected.
#[derive(Clone, Copy)]
pub struct Picker<'a> {
    offers: &'a [Offer],
    pub selected: &'a Offer,
}

impl<'a> Picker<'a> {
    /// It selects the offer for `pick`, or else the narrowest. `None` if nothing is offered.
    pub fn new(always: &'a Always, pick: Option<Pick>) -> Option<Self> {
        let selected = pick.and_then(|pick| always.offer(pick)).or(always.offers().first())?;
        Some(Self { offers: always.offers(), selected })
    }

    /// An offer for each width, all for the selected one's place. The keys `1`, `2` and `3` select them.
    pub fn widths(self) -> Vec<&'a Offer> {
        let at = |width| self.nearest(Pick { width, ..self.selected.pick }).filter(|offer| offer.pick.width == width);
        Width::ALL.into_iter().filter_map(at).collect()
    }

    /// What a key selects, if it selects anything.
    pub fn after(self, key: char) -> Option<Pick> {
        let pick = self.selected.pick;
        let offer = match key {
            'e' => self.nearest(Pick { everywhere: !pick.everywhere, ..pick }),
            'c' => self.offers.iter().find(|offer| offer.pick == Pick { confined: !pick.confined, ..pick }),
            _ => self.widths().get(usize::try_from(key.to_digit(10)?).ok()?.checked_sub(1)?).copied(),
        };
        offer.map(|offer| offer.pick)
    }

    /// The width that lies so many places from the selected one.
    pub fn neighbour(self, steps: isize) -> Option<Pick> {
        let widths = self.widths();
        let place = widths.iter().position(|offer| offer.pick == self.selected.pick)?;
        widths.get(place.checked_add_signed(steps)?).map(|offer| offer.pick)
    }

    /// The keys that change the selection, each with what it would do.
    pub fn keys(self) -> Vec<(&'static str, &'static str)> {
        let Pick { everywhere, confined, .. } = self.selected.pick;
        let widths = match self.widths().len() {
            0 | 1 => None,
            2 => Some(("1-2", "width")),
            _ => Some(("1-3", "width")),
        };
        let place = self.after('e').map(|_| ("e", if everywhere { "this project only" } else { "everywhere" }));
        let level = self.after('c').map(|_| ("c", if confined { "unconfined" } else { "confined" }));
        [widths, place, level].into_iter().flatten().collect()
    }

    /// The offer for that place which differs least from `wanted`, and is rather narrower than wider.
    fn nearest(self, wanted: Pick) -> Option<&'a Offer> {
        let distance = |Pick { width, confined, .. }: Pick| {
            (width != wanted.width, width > wanted.width, confined != wanted.confined)
        };
        let for_place = self.offers.iter().filter(|offer| offer.pick.everywhere == wanted.everywhere);
        for_place.min_by_key(|offer| distance(offer.pick))
    }
}
