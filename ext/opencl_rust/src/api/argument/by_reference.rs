//! Arguments that refer to something of the driver's: memory, samplers and queues.

use super::{Site, WORD};
use crate::api::prelude::*;
use crate::cl::extension_object::Accelerator;
use crate::cl::handle::Sampler;
use crate::cl::kernel::{Arg, View};
use crate::cl::mem::Elements;
use crate::cl::region::Backing;
use crate::cl::scalar::{Numeric, Scalar};
use crate::cl::signature::{Takes, Type};

impl Site<'_> {
    /// Local memory, or a NULL pointer.
    pub(super) fn nothing(&self, value: Value, size: Option<usize>) -> Result<Arg> {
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
    pub(super) fn must_take(&self, value: Value, mem: &Mem) -> Result<()> {
        let takes = match mem.class {
            MemClass::Buffer => Takes::Pointer,
            MemClass::Image => Takes::Image,
            MemClass::Pipe => Takes::Pipe,
        };
        if !self.takes(takes) {
            return self.wrong_kind(value);
        }
        self.must_own(&mem.context)
    }

    #[inline(always)]
    fn must_own(&self, context: &Context) -> Result<()> {
        if context.raw() != self.entry.context.raw() {
            refuse!(INVALID_CONTEXT, "{}: the argument belongs to another context", self.place());
        }
        Ok(())
    }

    /// The argument for a value that is, or lies in, an object of the driver.
    pub(super) fn handle(&self, value: Value) -> Result<Option<Arg>> {
        let object =
            |takes, arg| if self.takes(takes) { Ok(Some(arg)) } else { self.wrong_kind(value) };
        if let Some(span) = objects::stand_in(value)? {
            return self.span(value, span).map(Some);
        }
        if let Some(mem) = objects::try_get::<Mem>(value)? {
            return self.must_take(value, &mem).map(|()| Some(Arg::Mem(mem)));
        }
        if let Some(sampler) = objects::try_get::<Sampler>(value)? {
            self.must_take_sampler(value)?;
            return Ok(Some(Arg::Object(sampler.raw() as usize, sampler)));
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

    fn must_take_sampler(&self, value: Value) -> Result<()> {
        if self.takes(Takes::Sampler) {
            return Ok(());
        }
        if self.param.takes != Takes::Value || self.declared()? != Type::Sampler {
            return self.wrong_kind(value);
        }
        let platform = &self.entry.context.platform;
        // Both take the handle for a plain value: PoCL then crashes, and Oclgrind reads wrong pixels.
        if matches!(platform.driver, cl::Driver::Pocl | cl::Driver::Oclgrind) {
            raise!(
                exception_type_error,
                "{}: {} cannot pass a Sampler through a typedef; declare the parameter as sampler_t",
                self.place(),
                platform.name
            );
        }
        Ok(())
    }

    /// A typed array, which may begin anywhere in its buffer.
    fn span(&self, value: Value, span: Span) -> Result<Arg> {
        if !self.takes(Takes::Pointer) {
            return self.wrong_kind(value);
        }
        if let (Some(elements), Type::Numeric(declared)) = (span.elements, self.declared()?) {
            self.must_point_to(elements, declared)?;
        }
        self.must_own(&span.mem.context)?;
        if span.size == span.mem.size || span.size == 0 {
            return Ok(Arg::Mem(span.mem));
        }
        let buffer = if span.offset == 0 {
            Some(span.mem.clone())
        } else if span.offset.is_multiple_of(span.mem.alignment()) {
            Some(Arc::new(memory::quickly(|| span.mem.sub_buffer(0, span.offset, span.size))?))
        } else {
            None
        };
        Ok(Arg::View(Arc::new(View { span, buffer })))
    }

    /// Refuses an array that the kernel would read as other numbers than it holds.
    fn must_point_to(&self, elements: Elements, declared: Numeric) -> Result<()> {
        let given = elements.scalar;
        let wanted = declared.scalar;
        let are_alike = given.size() == wanted.size() && given.max(wanted) <= Scalar::Half;
        if given != wanted && !are_alike {
            let advice = if wanted.size() == 1 {
                "pass its buffer if the kernel wants its bytes, or convert its numbers with astype"
            } else {
                "see astype"
            };
            raise!(
                exception_type_error,
                "{} takes an array of :{}, not of :{}; {advice}",
                self.place(),
                wanted.name(),
                given.name()
            );
        }
        if declared.width == 3 && elements.row_length == Some(3) {
            raise!(
                exception_type_error,
                "{}: each {declared} takes the room of 4 numbers, and the array has rows of 3. Give \
                 rows of 4, or declare a {} pointer and use vload3",
                self.place(),
                wanted.name()
            );
        }
        Ok(())
    }
}
