//! Structs and enums that Rust and the kernels share. Each is written once, in Rust, and its C
//! declaration is the constant `TEXT`, which a family lists in front of its kernel's files.

/// Declares a struct that a kernel takes by value, or finds in a buffer.
///
/// A field is a `usize` or an `isize` (C's `index_t`), an `i32` (`int`), a `u32` (`unsigned`),
/// an array of one of these, or another shared struct or enum. Padding does not compile.
///
/// ```text
/// c_struct! {
///     struct Problem { extents: [i32; 2], fill: Fill }
/// }
/// // Problem::TEXT is "typedef struct { int extents[2]; Fill fill; } Problem;"
/// ```
macro_rules! c_struct {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:tt),+ $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, bytemuck::NoUninit)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)+
        }

        impl $name {
            /// The C declaration of this struct.
            pub const TEXT: &'static str = concat!(
                "typedef struct { ",
                $($crate::plan::c_field!($field: $type), "; ",)+
                "} ", stringify!($name), ";\n",
            );
        }
    };
}
pub(crate) use c_struct;

/// The C declaration of one field of a [`c_struct!`].
macro_rules! c_field {
    ($field:ident: [$type:tt; $length:literal]) => {
        concat!($crate::plan::c_field!($field: $type), "[", $length, "]")
    };
    ($field:ident: usize) => { concat!("index_t ", stringify!($field)) };
    ($field:ident: isize) => { concat!("index_t ", stringify!($field)) };
    ($field:ident: i32) => { concat!("int ", stringify!($field)) };
    ($field:ident: u32) => { concat!("unsigned ", stringify!($field)) };
    ($field:ident: bool) => { compile_error!("OpenCL takes no bool as an argument: use i32") };
    ($field:ident: $type:ident) => { concat!(stringify!($type), " ", stringify!($field)) };
}
pub(crate) use c_field;

/// Declares an enum that a kernel sees as an `int`. Rust's `Fill::Zero` is C's `Fill_Zero`.
///
/// ```text
/// c_enum! {
///     enum Fill { Keep, Zero }
/// }
/// // Fill::TEXT is "typedef int Fill; enum { Fill_Keep, Fill_Zero, };"
/// ```
macro_rules! c_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$variant_attribute:meta])* $variant:ident $(= $number:literal)?),+ $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash, bytemuck::NoUninit)]
        #[repr(i32)]
        $visibility enum $name {
            $($(#[$variant_attribute])* $variant $(= $number)?,)+
        }

        impl $name {
            /// The C declaration of this enum.
            pub const TEXT: &'static str = concat!(
                "typedef int ", stringify!($name), "; enum { ",
                $(stringify!($name), "_", stringify!($variant), $(" = ", $number,)? ", ",)+
                "};\n",
            );
        }
    };
}
pub(crate) use c_enum;

#[cfg(test)]
mod tests {
    c_enum! {
        #[expect(dead_code)]
        enum Fill { Keep, Zero = 7 }
    }

    c_struct! {
        struct Problem { extents: [i32; 2], fill: Fill }
    }

    #[test]
    fn the_c_text_declares_what_rust_lays_out() {
        assert_eq!(Fill::TEXT, "typedef int Fill; enum { Fill_Keep, Fill_Zero = 7, };\n");
        assert_eq!(Problem::TEXT, "typedef struct { int extents[2]; Fill fill; } Problem;\n");
        let problem = Problem { extents: [3, 4], fill: Fill::Zero };
        assert_eq!(bytemuck::bytes_of(&problem), bytemuck::bytes_of(&[3, 4, 7]));
    }
}
