//! OpenCL C's number types, and the conversion of numbers to their bytes.

use half::f16;
use std::fmt;

/// A number on its way to or from the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
    /// The real and the imaginary part. Only arrays have these.
    Complex(f64, f64),
}

impl Number {
    /// Converts to `f64`. A complex number gives its real part.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        /// Kept out of line, or the compiler hoists this slow conversion above the range test.
        #[cold]
        #[inline(never)]
        fn huge(value: i128) -> f64 {
            value as f64
        }
        match self {
            Self::Int(value) => {
                i64::try_from(value).map_or_else(|_| huge(value), |small| small as f64)
            }
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    /// The real and the imaginary part.
    pub fn parts(self) -> [f64; 2] {
        match self {
            Self::Complex(real, imaginary) => [real, imaginary],
            real => [real.to_f64(), 0.0],
        }
    }

    /// Returns the value as an integer, unless it has a fractional part or is complex.
    #[inline]
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
            Self::Complex(..) => None,
        }
    }
}

/// Declares [`Scalar`], the element types, with the name, size and byte encoding of each.
macro_rules! scalars {
    (
        integers { $($int:ident $int_name:literal $int_type:ty;)* }
        floats { $($float:ident $float_name:literal $float_type:ty, $narrow:expr;)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Scalar { Bool, $($int,)* $($float,)* Complex, DoubleComplex }

        impl Scalar {
            /// The numeric types of OpenCL C. `Bool` and the complex types exist only for arrays, and are not listed.
            pub const ALL: &[Self] = &[$(Self::$int,)* $(Self::$float,)*];

            /// The type's name in Ruby, which is also its name in OpenCL C for the types in [`Self::ALL`].
            pub fn name(self) -> &'static str {
                match self {
                    Self::Bool => "bool",
                    $(Self::$int => $int_name,)*
                    $(Self::$float => $float_name,)*
                    Self::Complex => "complex",
                    Self::DoubleComplex => "double_complex",
                }
            }

            #[inline]
            pub fn size(self) -> usize {
                match self {
                    Self::Bool => 1,
                    $(Self::$int => size_of::<$int_type>(),)*
                    $(Self::$float => size_of::<$float_type>(),)*
                    Self::Complex => size_of::<[f32; 2]>(),
                    Self::DoubleComplex => size_of::<[f64; 2]>(),
                }
            }

            /// The minimum and maximum of an integer type or `Bool`. `None` for the other types.
            pub fn limits(self) -> Option<(i128, i128)> {
                match self {
                    Self::Bool => Some((0, 1)),
                    $(Self::$int => Some((<$int_type>::MIN.into(), <$int_type>::MAX.into())),)*
                    _ => None,
                }
            }

            /// Writes a real `number` at the start of `into`. Floats may be rounded. Returns `None` if the number does
            /// not fit the type, or the type is complex.
            #[inline(always)]
            pub fn encode(self, number: Number, into: &mut [u8]) -> Option<()> {
                match self {
                    Self::Bool => *into.first_mut()? = u8::try_from(number.whole()?).ok().filter(|bit| *bit <= 1)?,
                    $(Self::$int => {
                        *into.first_chunk_mut()? = <$int_type>::try_from(number.whole()?).ok()?.to_ne_bytes();
                    })*
                    $(Self::$float => {
                        let wide = number.to_f64();
                        let narrow: $float_type = $narrow(wide);
                        if wide.is_finite() && !narrow.is_finite() {
                            return None;
                        }
                        *into.first_chunk_mut()? = narrow.to_ne_bytes();
                    })*
                    Self::Complex | Self::DoubleComplex => return None,
                }
                Some(())
            }

            /// Reads the value at the start of `bytes`.
            #[inline]
            pub fn decode(self, bytes: &[u8]) -> Option<Number> {
                Some(match self {
                    Self::Bool => Number::Int((*bytes.first()? != 0).into()),
                    $(Self::$int => Number::Int(<$int_type>::from_ne_bytes(*bytes.first_chunk()?).into()),)*
                    $(Self::$float => Number::Float(<$float_type>::from_ne_bytes(*bytes.first_chunk()?).into()),)*
                    Self::Complex | Self::DoubleComplex => return self.decode_parts(bytes),
                })
            }
        }
    };
}

scalars! {
    integers {
        Char "char" i8;
        UChar "uchar" u8;
        Short "short" i16;
        UShort "ushort" u16;
        Int "int" i32;
        UInt "uint" u32;
        Long "long" i64;
        ULong "ulong" u64;
    }
    floats {
        Half "half" f16, nearest_half;
        Float "float" f32, |wide| wide as f32;
        Double "double" f64, |wide| wide;
    }
}

/// Converts a double to the nearest half, without double rounding. The intermediate float is rounded to odd, so that it
/// is a tie between two halves only if `wide` is.
pub fn nearest_half(wide: f64) -> f16 {
    let float = wide as f32;
    let towards_zero = float.to_bits() - u32::from(f64::from(float).abs() > wide.abs());
    f16::from_f32(f32::from_bits(towards_zero | u32::from(f64::from(float) != wide)))
}

impl Scalar {
    /// Whether this is a floating-point type, real or complex.
    #[inline]
    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    #[inline]
    pub fn is_complex(self) -> bool {
        self >= Self::Complex
    }

    /// The type of a complex type's real and imaginary parts. A real type returns itself.
    #[inline]
    pub fn part(self) -> Self {
        match self {
            Self::Complex => Self::Float,
            Self::DoubleComplex => Self::Double,
            real => real,
        }
    }

    #[inline(never)]
    fn decode_parts(self, bytes: &[u8]) -> Option<Number> {
        let part = self.part();
        let real = part.decode(bytes)?;
        let imaginary = part.decode(bytes.get(part.size()..)?)?;
        Some(Number::Complex(real.to_f64(), imaginary.to_f64()))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|scalar| scalar.name() == name)
    }
}

/// A scalar or vector type, such as `float3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    pub scalar: Scalar,
    pub width: usize,
}

impl Numeric {
    pub fn all() -> impl Iterator<Item = Self> {
        Scalar::ALL
            .iter()
            .flat_map(|&scalar| [1, 2, 3, 4, 8, 16].map(|width| Self { scalar, width }))
    }

    /// Parses a type name as drivers report it, such as `unsigned int` or `float4`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.trim().replace("unsigned ", "u").replace("signed ", "");
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let scalar = Scalar::named(stem)?;
        Self::all().find(|each| each.scalar == scalar && each.to_string() == name)
    }

    /// The size in bytes. A vector of three components is as large as a vector of four.
    #[inline]
    pub fn size(self) -> usize {
        self.scalar.size() * self.width.next_power_of_two()
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar.name())?;
        if self.width > 1 { write!(f, "{}", self.width) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(scalar: Scalar, number: Number) -> Option<Number> {
        let mut bytes = [0; 8];
        scalar.encode(number, &mut bytes)?;
        scalar.decode(&bytes)
    }

    #[test]
    fn integers_take_exactly_their_range() {
        for scalar in Scalar::ALL {
            let Some((min, max)) = scalar.limits() else { continue };
            assert_eq!(round_trip(*scalar, Number::Int(min)), Some(Number::Int(min)));
            assert_eq!(round_trip(*scalar, Number::Int(max)), Some(Number::Int(max)));
            assert_eq!(round_trip(*scalar, Number::Int(min - 1)), None);
            assert_eq!(round_trip(*scalar, Number::Int(max + 1)), None);
        }
    }

    #[test]
    fn integers_take_only_whole_floats() {
        assert_eq!(round_trip(Scalar::Int, Number::Float(-3.0)), Some(Number::Int(-3)));
        for refused in [1.5, f64::NAN, f64::INFINITY] {
            assert_eq!(round_trip(Scalar::Int, Number::Float(refused)), None);
        }
    }

    #[test]
    fn floats_round_but_do_not_overflow() {
        assert_eq!(round_trip(Scalar::Half, Number::Int(2049)), Some(Number::Float(2048.0)));
        assert_eq!(round_trip(Scalar::Half, Number::Int(70_000)), None);
        assert_eq!(
            round_trip(Scalar::Float, Number::Float(f64::INFINITY)),
            Some(Number::Float(f64::INFINITY))
        );
    }

    #[test]
    fn type_names_are_read_as_drivers_spell_them() {
        assert_eq!(
            Numeric::parse("unsigned int"),
            Some(Numeric { scalar: Scalar::UInt, width: 1 })
        );
        assert_eq!(Numeric::parse("float3").map(Numeric::size), Some(16));
        assert_eq!(Numeric::parse("float5"), None);
    }
}
