//! Turns a Ruby value into a kernel argument of the parameter's declared type, or says why it is none.

use super::buffer;
use super::prelude::*;
use crate::cl::extension_object::Accelerator;
use crate::cl::handle::Sampler;
use crate::cl::kernel::{Arg, Detour, Entry, blank};
use crate::cl::region::Backing;
use crate::cl::scalar::{Number, Numeric, Scalar};
use crate::cl::signature::{Param, Takes, Type};
use crate::vm::gvl::Guarded;
use magnus::{Fixnum, Float};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// No device takes more than this by value.
const LARGEST_VALUE: usize = 1 << 16;
const WORD: usize = size_of::<usize>();

/// The vector classes, which are never collected or moved.
static VECTORS: Guarded<FxHashMap<rb_sys::VALUE, Numeric>> =
    Guarded::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?; "_register_vector" => register_vector / 2, "_half_bits" => half_bits / 1);
    Ok(())
}

fn register_vector(_: Value, class: RClass, name: String) {
    ruby().gc_register_mark_object(class);
    VECTORS.with(|vectors| {
        vectors.extend(Numeric::parse(&name).map(|numeric| (class.as_raw(), numeric)))
    });
}

fn half_bits(_: Value, number: f64) -> u16 {
    half::f16::from_f64(number).to_bits()
}

#[inline]
fn vector_type(class: RClass) -> Option<Numeric> {
    VECTORS.with(|vectors| vectors.get(&class.as_raw()).copied())
}

#[inline(always)]
fn immediate(value: Value) -> Option<Number> {
    match Fixnum::from_value(value) {
        Some(small) => Some(Number::Int(small.to_i64().into())),
        None => Float::from_value(value).map(|float| Number::Float(float.to_f64())),
    }
}

/// A Ruby number, or an enum or bitfield. `None` for anything else.
#[inline]
pub fn plain_number(value: Value) -> Result<Option<Number>> {
    if let Some(number) = immediate(value) {
        return Ok(Some(number));
    }
    Ok(match magnus::Integer::from_value(value).map(|big| big.to_i128()) {
        Some(Ok(number)) => Some(Number::Int(number)),
        _ if value.is_kind_of(ruby().class_numeric()) => {
            Some(Number::Float(value.funcall(id!("to_f"), ())?))
        }
        _ if value.respond_to(id!("to_int"), false)? => {
            Some(Number::Int(values::integer(value, "the argument")?))
        }
        _ => None,
    })
}

/// One parameter of one kernel.
pub struct Site<'a> {
    pub program: &'a Program,
    pub entry: &'a Entry,
    pub param: &'a Param,
}

impl Site<'_> {
    /// `earlier` are the kernel's other arguments.
    #[inline(always)]
    pub fn convert(
        &self,
        value: Value,
        size: Option<usize>,
        earlier: &dyn Fn() -> Vec<Arg>,
    ) -> Result<Arg> {
        if size.is_none() {
            if let Some(mem) = objects::try_get::<Mem>(value)? {
                return self.mem(value, mem);
            }
            if let (Some(number), Some(Type::Numeric(Numeric { scalar, width: 1 }))) =
                (immediate(value), self.param.resolved.get())
            {
                let mut bytes = blank(scalar.size());
                if self.param.takes == Takes::Value && scalar.encode(number, &mut bytes).is_some() {
                    return Ok(Arg::Bytes(bytes));
                }
            }
            if let Some(given) = vector_type(value.class()) {
                return self.vector(value, given);
            }
        }
        self.convert_other(value, size, earlier)
    }

    #[inline(never)]
    fn convert_other(
        &self,
        value: Value,
        size: Option<usize>,
        earlier: &dyn Fn() -> Vec<Arg>,
    ) -> Result<Arg> {
        if size.is_none() && immediate(value).is_some() {
            return self.numbers(value, 1, |_| value);
        }
        if value.is_nil() {
            return self.nothing(value, size);
        }
        if let Some(items) = RArray::from_value(value) {
            let first = values::element(items, 0);
            return match items.len() {
                1 | 2
                    if size.is_none()
                        && RArray::from_value(first).is_none()
                        && plain_number(first)?.is_none() =>
                {
                    self.convert(first, self.size(values::element(items, 1))?, earlier)
                }
                count => self.numbers(value, count, |lane| values::element(items, lane)),
            };
        }
        if let Some(arg) = self.handle(value, earlier)? {
            return match size {
                Some(size) if size != WORD && !matches!(arg, Arg::Shared(..)) => {
                    self.wrong_size(value, size, WORD)
                }
                _ => Ok(arg),
            };
        }
        if ffi::is_struct(value)? {
            let mut classes = std::iter::successors(Some(value.class()), |class| {
                RClass::from_value(class.superclass().ok()?.as_value())
            });
            match classes.find_map(vector_type) {
                Some(given) if size.is_none_or(|size| size == given.size()) => {
                    return self.vector(value, given);
                }
                _ => {}
            }
        } else if plain_number(value)?.is_some() {
            return match self.numbers(value, 1, |_| value)? {
                Arg::Bytes(bytes) if size.is_some_and(|size| size != bytes.len()) => {
                    self.wrong_size(value, size.unwrap_or_default(), bytes.len())
                }
                arg => Ok(arg),
            };
        }
        self.raw_bytes(value, size)
    }

    #[inline(always)]
    pub fn size(&self, size: Value) -> Result<Option<usize>> {
        optional(size, |size| {
            number_or(
                crate::tables::errors::INVALID_ARG_SIZE,
                size,
                &format!("the size for {}", self.place()),
            )
        })
    }

    fn place(&self) -> String {
        self.entry.place(self.param)
    }

    #[inline(always)]
    fn takes(&self, takes: Takes) -> bool {
        self.param.takes == takes || self.param.takes == Takes::Unknown
    }

    /// The declared type. The first time, that of a typedef takes a build to find.
    #[inline]
    fn declared(&self) -> Result<Type> {
        match self.param.resolved.get() {
            Some(known) => Ok(*known),
            None => gvl::without(|| self.program.resolve(self.entry, self.param)),
        }
    }

    #[cold]
    fn wrong_kind<T>(&self, value: Value) -> Result<T> {
        let wanted = match (self.param.takes, self.param.resolved.get()) {
            (Takes::Pointer, _) => "a Buffer or an SVM pointer".into(),
            (Takes::Local, _) => "a size of local memory, as [nil, bytes]".into(),
            (Takes::Image, _) => "an Image".into(),
            (Takes::Pipe, _) => "a Pipe".into(),
            (Takes::Sampler, _) => "a Sampler".into(),
            (Takes::Queue, _) => "a CommandQueue".into(),
            (_, Some(Type::Numeric(Numeric { width: 1, .. }))) => "a number".into(),
            (_, Some(Type::Numeric(Numeric { width, .. }))) => {
                format!("an Array of {width} numbers")
            }
            _ => "a value, such as an FFI::Struct".into(),
        };
        raise!(
            exception_type_error,
            "{} takes {wanted}, not {}",
            self.place(),
            values::describe(value)
        )
    }

    #[cold]
    fn wrong_size<T>(&self, value: Value, given: usize, wanted: usize) -> Result<T> {
        refuse!(
            INVALID_ARG_SIZE,
            "{} has a size of {wanted} bytes, but got {given} from {}",
            self.place(),
            values::describe(value)
        )
    }

    /// `count` numbers, for a scalar or a vector.
    #[inline]
    fn numbers(&self, value: Value, count: usize, lane: impl Fn(usize) -> Value) -> Result<Arg> {
        if !self.takes(Takes::Value) {
            return self.wrong_kind(value);
        }
        match self.declared()? {
            Type::Numeric(declared) if declared.width == count => {
                self.encode(value, declared, |index| plain_number(lane(index)))
            }
            Type::Unknown => {
                let kind = if Float::from_value(lane(0)).is_some() { "Float" } else { "Int" };
                raise!(
                    exception_type_error,
                    "{}: the driver does not tell this parameter's type, so {} cannot be converted. Wrap it in \
                     the class of the right type, such as OpenCL::{kind}{count}.new(...)",
                    self.place(),
                    values::describe(value)
                )
            }
            _ => self.wrong_kind(value),
        }
    }

    #[inline]
    fn encode(
        &self,
        value: Value,
        declared: Numeric,
        lane: impl Fn(usize) -> Result<Option<Number>>,
    ) -> Result<Arg> {
        let mut bytes = blank(declared.size());
        for (index, into) in
            bytes.chunks_exact_mut(declared.scalar.size()).take(declared.width).enumerate()
        {
            let Some(number) = lane(index)? else { return self.wrong_kind(value) };
            if declared.scalar.encode(number, into).is_none() {
                let shown =
                    if ffi::is_struct(value)? { value.inspect() } else { values::describe(value) };
                raise!(
                    exception_range_error,
                    "{}: {shown} is outside the range of {declared}",
                    self.place()
                );
            }
        }
        Ok(Arg::Bytes(bytes))
    }

    /// An instance of a vector class. Its bits pass as they are, unless they would be read as another
    /// kind of number.
    #[inline(never)]
    fn vector(&self, value: Value, given: Numeric) -> Result<Arg> {
        if !self.takes(Takes::Value) {
            return self.wrong_kind(value);
        }
        let (declared, mut bytes) = (self.declared()?, blank(given.size()));
        if !ffi::read_struct(value, &mut bytes)? {
            refuse!(
                INVALID_ARG_VALUE,
                "{}: this {} views memory that is NULL or freed",
                self.place(),
                value.class()
            );
        }
        let as_bits = |scalar: Scalar| !scalar.is_float() || scalar == Scalar::Half;
        match declared {
            Type::Numeric(declared) if declared.size() != given.size() => {
                self.wrong_size(value, given.size(), declared.size())
            }
            Type::Record(size) if size != given.size() => {
                self.wrong_size(value, given.size(), size)
            }
            Type::Numeric(declared)
                if declared.scalar != given.scalar
                    && !(as_bits(declared.scalar) && as_bits(given.scalar)) =>
            {
                if declared.scalar.size() != given.scalar.size() {
                    return self.wrong_kind(value);
                }
                self.encode(value, declared, |lane| {
                    Ok(given.scalar.decode(&bytes[lane * given.scalar.size()..]))
                })
            }
            _ => Ok(Arg::Bytes(bytes)),
        }
    }

    /// Local memory, or a NULL pointer.
    fn nothing(&self, value: Value, size: Option<usize>) -> Result<Arg> {
        match (self.param.takes, size) {
            (Takes::Pointer, Some(WORD)) => Ok(Arg::Null),
            (Takes::Local, Some(0)) if self.entry.context.platform.version < (3, 1) => {
                refuse!(
                    INVALID_ARG_SIZE,
                    "{}: the size of local memory must be positive",
                    self.place()
                )
            }
            (Takes::Local | Takes::Unknown, Some(size)) => Ok(Arg::Local(size)),
            _ => self.wrong_kind(value),
        }
    }

    #[inline(always)]
    fn mem(&self, value: Value, mem: Arc<Mem>) -> Result<Arg> {
        let takes = match mem.class {
            MemClass::Buffer => Takes::Pointer,
            MemClass::Image => Takes::Image,
            MemClass::Pipe => Takes::Pipe,
        };
        if !self.takes(takes) {
            return self.wrong_kind(value);
        }
        self.must_own(&mem.context)?;
        Ok(Arg::Mem(mem))
    }

    #[inline(always)]
    fn must_own(&self, context: &Context) -> Result<()> {
        if context.raw() != self.entry.context.raw() {
            refuse!(INVALID_CONTEXT, "{}: the argument belongs to another context", self.place());
        }
        Ok(())
    }

    /// The argument for a value that is, or lies in, an object of the driver.
    fn handle(&self, value: Value, earlier: &dyn Fn() -> Vec<Arg>) -> Result<Option<Arg>> {
        let object =
            |takes, arg| if self.takes(takes) { Ok(Some(arg)) } else { self.wrong_kind(value) };
        if let Some(span) = objects::stand_in(value)? {
            return self.span(value, span, earlier).map(Some);
        }
        if let Some(mem) = objects::try_get::<Mem>(value)? {
            return self.mem(value, mem).map(Some);
        }
        if let Some(sampler) = objects::try_get::<Sampler>(value)? {
            return object(Takes::Sampler, Arg::Object(sampler.raw() as usize, sampler));
        }
        if let Some(queue) = objects::try_get::<Queue>(value)? {
            return object(Takes::Queue, Arg::Object(queue.raw() as usize, queue));
        }
        if let Some(accelerator) = objects::try_get::<Accelerator>(value)? {
            return Ok(Some(Arg::Object(accelerator.address, accelerator)));
        }
        match host::region_of(value)? {
            Some(region)
                if self.takes(Takes::Pointer)
                    && matches!(
                        region.backing,
                        Backing::Svm | Backing::Usm | Backing::Variable(_)
                    ) =>
            {
                self.must_own(&region.context)?;
                Ok(Some(Arg::Shared(ffi::address(value)?, Arc::downgrade(&region))))
            }
            _ => Ok(None),
        }
    }

    /// A typed array, which may begin anywhere in its buffer.
    fn span(&self, value: Value, span: Span, earlier: &dyn Fn() -> Vec<Arg>) -> Result<Arg> {
        if !self.takes(Takes::Pointer) {
            return self.wrong_kind(value);
        }
        if let (Some(element), Type::Numeric(Numeric { scalar, .. })) =
            (span.element, self.declared()?)
        {
            let compatible = |a: Scalar, b: Scalar| {
                a == b || (a.size() == b.size() && a <= Scalar::Half && b <= Scalar::Half)
            };
            if !compatible(element, scalar) {
                let (place, element, scalar) = (self.place(), element.name(), scalar.name());
                raise!(
                    exception_type_error,
                    "{place} takes an array of :{scalar}, not of :{element}; see astype"
                );
            }
        }
        self.must_own(&span.mem.context)?;
        if span.offset == 0 || span.size == 0 {
            return Ok(Arg::Mem(span.mem));
        }
        let same = |detour: &Detour| {
            Arc::ptr_eq(&detour.span.mem, &span.mem)
                && (detour.span.offset, detour.span.size) == (span.offset, span.size)
        };
        if span.offset.is_multiple_of(span.mem.alignment()) {
            return Ok(Arg::Mem(Arc::new(memory::quickly(|| {
                span.mem.sub_buffer(0, span.offset, span.size)
            })?)));
        }
        let shared = earlier().into_iter().find_map(|arg| match arg {
            Arg::Detour(detour, _) if same(&detour) => Some(detour),
            _ => None,
        });
        let detour = match shared {
            Some(detour) => detour,
            None => {
                Arc::new(Detour { scratch: buffer::allocate(&span.mem.context, span.size)?, span })
            }
        };
        Ok(Arg::Detour(detour, !self.param.read_only))
    }

    /// A struct, a String, or what a pointer points to.
    fn raw_bytes(&self, value: Value, size: Option<usize>) -> Result<Arg> {
        let memory_like = magnus::RString::from_value(value).is_some()
            || value.respond_to(id!("to_ptr"), false)?
            || size.is_some();
        if !self.takes(Takes::Value) || !memory_like || value.respond_to("_expose", true)? {
            return self.wrong_kind(value);
        }
        let wanted = match self.declared()? {
            Type::Numeric(numeric) => Some(numeric.size()),
            Type::Record(size) => Some(size),
            Type::Unknown => None,
        };
        // A bare pointer has always stood for as many bytes as a pointer has.
        let size = size.or(ffi::is_pointer(value)?.then_some(wanted.unwrap_or(WORD)));
        if size.is_none()
            && magnus::RString::from_value(value).is_some()
            && matches!(self.declared()?, Type::Numeric(_))
        {
            return self.wrong_kind(value);
        }
        let bytes = host::small_value(value, size, LARGEST_VALUE, &self.place())?;
        match wanted {
            Some(wanted) if wanted != bytes.len() => self.wrong_size(value, bytes.len(), wanted),
            _ => Ok(Arg::Bytes(bytes)),
        }
    }
}
