//! Arguments that refer to something of the driver's: memory, samplers and queues.

use super::{Site, WORD};
use crate::api::buffer;
use crate::api::prelude::*;
use crate::cl::extension_object::Accelerator;
use crate::cl::handle::Sampler;
use crate::cl::kernel::{Arg, Detour};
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
    pub(super) fn handle(
        &self,
        value: Value,
        earlier: &dyn Fn() -> Vec<Arg>,
    ) -> Result<Option<Arg>> {
        let object =
            |takes, arg| if self.takes(takes) { Ok(Some(arg)) } else { self.wrong_kind(value) };
        if let Some(span) = objects::stand_in(value)? {
            return self.span(value, span, earlier).map(Some);
        }
        if let Some(mem) = objects::try_get::<Mem>(value)? {
            return self.must_take(value, &mem).map(|()| Some(Arg::Mem(mem)));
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
    pub(super) fn span(
        &self,
        value: Value,
        span: Span,
        earlier: &dyn Fn() -> Vec<Arg>,
    ) -> Result<Arg> {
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
}
