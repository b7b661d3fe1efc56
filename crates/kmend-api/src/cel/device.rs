//! What a device selector sees of a device, and how large each part of that can be.

pub(super) const TYPE: &str = "kubernetes.DRADevice";
/// Its fields, but for the one that the gate DRAConsumableCapacity adds.
pub(super) const FIELDS: &str =
    "driver; attributes map(string, map(string, any)); capacity map(string, map(string, Quantity))";
pub(super) const SHARED: &str = "allowMultipleAllocations";

const MOST_ENTRIES: u64 = 32;
const DOMAIN: Part = Part::Scalar(63);
const NAME: Part = Part::Scalar(32);
const ATTRIBUTE: Part = Part::Scalar(64);

#[derive(Clone, Copy)]
pub(super) enum Part {
    Device,
    /// A map from each domain to its attributes.
    Attributes,
    AttributesOfDomain,
    Capacities,
    CapacitiesOfDomain,
    /// A value of at most this size.
    Scalar(u64),
}

impl Part {
    /// Of the four maps, only the attributes of a domain have a known size when a key is written as a field.
    pub(super) fn field(self, name: Option<&str>) -> Option<Part> {
        match (self, name) {
            (Part::Device, Some("driver")) => Some(DOMAIN),
            (Part::Device, Some("attributes")) => Some(Part::Attributes),
            (Part::Device, Some("capacity")) => Some(Part::Capacities),
            (Part::AttributesOfDomain, _) => Some(ATTRIBUTE),
            _ => None,
        }
    }

    /// A map's keys, and its values.
    pub(super) fn entry(self) -> Option<(Part, Part)> {
        match self {
            Part::Attributes => Some((DOMAIN, Part::AttributesOfDomain)),
            Part::AttributesOfDomain => Some((NAME, ATTRIBUTE)),
            Part::Capacities => Some((DOMAIN, Part::CapacitiesOfDomain)),
            Part::CapacitiesOfDomain => Some((NAME, Part::Scalar(0))),
            Part::Device | Part::Scalar(_) => None,
        }
    }

    pub(super) fn largest(self) -> u64 {
        match self {
            Part::Device => 0,
            Part::Scalar(size) => size,
            _ => MOST_ENTRIES,
        }
    }
}
