//! Declares ids that are places in a list, so that one kind of id cannot be taken for another.

/// Declares a newtype over an unsigned integer, which can index a slice or a vector.
///
/// `Debug` and `Display` show the bare number: spellings that stored state depends on contain such ids.
#[macro_export]
macro_rules! index_type {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident($integer:ty);) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility struct $name(pub $integer);

        impl $name {
            #[inline(always)]
            pub const fn new(index: usize) -> Self {
                Self(index as $integer)
            }

            #[inline(always)]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The ids of a list of `count` items, in order.
            #[inline(always)]
            pub fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<> {
                (0..count as $integer).map(Self)
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Debug::fmt(&self.0, out)
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.0, out)
            }
        }

        $crate::index_type!(@indexes $name, [T]);
        $crate::index_type!(@indexes $name, Vec<T>);
    };
    (@indexes $name:ident, $list:ty) => {
        impl<T> ::std::ops::Index<$name> for $list {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> ::std::ops::IndexMut<$name> for $list {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}
