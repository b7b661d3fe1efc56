//! Paths inside a volume.

use crate::kinds::common::disks;
use crate::validation::At;

/// A path that leads down from where it starts.
pub(super) fn descending(path: At) {
    if path.str().starts_with('/') {
        path.invalid("must be a relative path");
    }
    disks::no_backsteps(path);
}

/// The path of a file that the kubelet writes. Names that start with two dots are its own.
pub(super) fn of_file(path: At) {
    descending(path);
    if path.str().starts_with("..") && !path.str().starts_with("../") {
        path.invalid("must not start with '..'");
    }
}
