//! `OpenCL::DeviceArray`: dense, row-major elements in a pooled buffer.

use super::pool::Block;
use super::prelude::*;
use crate::api::handles;
use crate::cl::mem::Elements;
use crate::cl::step::Step;
use crate::runtime::objects::Releasable;
use crate::tables::errors;
use crate::vm::object::{Found, shared};

#[derive(Clone)]
pub struct Array {
    pub engine: Arc<Engine>,
    block: Arc<Block>,
    /// In elements.
    pub offset: usize,
    pub shape: Shape,
    pub scalar: Scalar,
}

shared!(Array);
impl Releasable for Array {
    const INVALID: i32 = errors::CL_INVALID_MEM_OBJECT;
}

impl IntoValue for Array {
    fn into_value_with(self, _: &magnus::Ruby) -> Value {
        object::wrap(Arc::new(self))
    }
}

pub fn init() -> Result<()> {
    objects::STAND_IN
        .get_or_init(|| |given| Ok(objects::try_get::<Array>(given)?.map(|array| array.span())));
    methods!(object::define::<Arc<Array>>("DeviceArray")?;
        "type" => element_type / 0,
        "shape" => extents / 0,
        "size" => size / 0,
        "bytesize" => bytesize / 0,
        "buffer" => buffer / 0,
        "release" => release / 0,
        "_released?" => is_released / 0,
        "_copy" => copy_from / 1,
    );
    Ok(())
}

impl Array {
    /// An array whose elements have not been written yet.
    pub fn new(engine: &Arc<Engine>, shape: &[usize], scalar: Scalar) -> Result<Self> {
        let bytes = Self::room(engine, shape, scalar)?;
        let block = Arc::new(engine.pool.take(bytes.max(1))?);
        Ok(Self { engine: engine.clone(), block, offset: 0, shape: shape.into(), scalar })
    }

    /// A small table for a kernel, which is not empty. It needs no command, so it can be made inside
    /// `queue.record`.
    pub fn table(engine: &Arc<Engine>, bytes: &[u8], scalar: Scalar) -> Result<Self> {
        let mem = memory::retrying(|| Mem::read_only_copy(&engine.queue.context, bytes))?;
        let block = Arc::new(Block::unpooled(Arc::new(mem)));
        let shape = smallvec::smallvec![bytes.len() / scalar.size()];
        Ok(Self { engine: engine.clone(), block, offset: 0, shape, scalar })
    }

    /// The bytes of such an array, if the device can hold one.
    pub fn room(engine: &Engine, shape: &[usize], scalar: Scalar) -> Result<usize> {
        engine.must_support(scalar)?;
        let bytes = shape
            .iter()
            .fold(scalar.size() as u128, |bytes, extent| bytes.saturating_mul(*extent as u128));
        let Device { name, max_allocation, .. } = &*engine.queue.device;
        if bytes > u128::from(*max_allocation) {
            refuse!(
                CL_INVALID_BUFFER_SIZE,
                "an array of :{} with the shape {shape:?} takes {bytes} bytes, and the limit of {name} is {max_allocation}",
                scalar.name()
            );
        }
        Ok(bytes as usize)
    }

    /// Another array on the same device.
    pub fn sibling(&self, shape: &[usize], scalar: Scalar) -> Result<Self> {
        Self::new(&self.engine, shape, scalar)
    }

    pub fn size(&self) -> usize {
        shape::size(&self.shape)
    }

    /// The elements from `start` on, which the caller has seen to fill `shape`.
    pub fn view(&self, start: usize, shape: &[usize]) -> Self {
        Self { offset: self.offset + start, shape: shape.into(), ..self.clone() }
    }

    pub fn flat(&self) -> Self {
        self.view(0, &[self.size()])
    }

    pub fn span(&self) -> Span {
        let width = self.scalar.size();
        Span {
            mem: self.block.mem.clone(),
            offset: self.offset * width,
            size: self.size() * width,
            elements: Some(Elements {
                scalar: self.scalar,
                row_length: self.shape.last().copied().filter(|length| *length < self.size()),
            }),
        }
    }

    /// The whole buffer as an argument. Our kernels take the offset beside it.
    pub fn arg(&self) -> Arg {
        Arg::Mem(self.block.mem.clone())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.block, &other.block)
            && self.offset < other.offset + other.size()
            && other.offset < self.offset + self.size()
    }

    pub fn must_be_on(&self, engine: &Arc<Engine>) -> Result<()> {
        if !Arc::ptr_eq(&self.engine, engine) {
            let (one, other) = (&self.engine.queue.device.name, &engine.queue.device.name);
            raise!(
                exception_arg_error,
                "the arrays are on different devices or Compute objects ({one} and {other}); move one with gpu.array(x)"
            );
        }
        Ok(())
    }

    /// Copies the elements into `target`, which has as many of the same type and does not overlap.
    pub fn copy_to(&self, target: &Self) -> Result<()> {
        let (from, to, engine) = (self.span(), target.span(), &self.engine);
        if from.size > 0 {
            from.mem.use_on(&engine.queue)?;
            to.mem.use_on(&engine.queue)?;
            let event = engine.submission()?.perform(Step::Copy { from, to })?.event;
            target.block.mem.first_write.note(event.as_ref())?;
        }
        Ok(())
    }

    pub fn duplicate(&self) -> Result<Self> {
        let twin = self.sibling(&self.shape, self.scalar)?;
        self.copy_to(&twin).map(|()| twin)
    }

    pub fn fill(&self, number: Number) -> Result<()> {
        let inputs = [("a", Input::Number(self.scalar, number))];
        Expression::new(&self.engine, "a", inputs, self.scalar)?
            .stretch_to(&self.shape)?
            .map_into("fill", self)
    }

    /// A new array of these elements as another type.
    pub fn converted(&self, scalar: Scalar) -> Result<Self> {
        if scalar == self.scalar {
            self.duplicate()
        } else {
            self.as_expression(scalar)?.map("astype")
        }
    }

    pub fn as_expression(&self, scalar: Scalar) -> Result<Expression> {
        Expression::new(
            &self.engine,
            &types::convert("a", self.scalar, scalar),
            [("a", self.into())],
            scalar,
        )
    }
}

/// Array's methods of the same names take a block, which here would be passed over in silence.
pub fn refuse_block() -> Result<()> {
    if ruby().block_given() {
        raise!(
            exception_arg_error,
            "a block cannot run on the device; use a mask, as in (x > 0).count, or an expression, as in gpu.sum(\"2 * x\", x: x)"
        );
    }
    Ok(())
}

fn element_type(This(array): This<Array>) -> Value {
    ruby().to_symbol(array.scalar.name()).as_value()
}

fn extents(This(array): This<Array>) -> Result<Value> {
    values::array(array.shape.iter().copied(), Ok)
}

fn size(This(array): This<Array>) -> usize {
    array.size()
}

fn bytesize(This(array): This<Array>) -> usize {
    array.size() * array.scalar.size()
}

fn buffer(This(array): This<Array>) -> Result<Value> {
    let Span { mem, offset, size, .. } = array.span();
    if size == mem.size || size == 0 {
        return Ok(objects::wrap_mem(mem));
    }
    if !offset.is_multiple_of(mem.alignment()) {
        refuse!(
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "this view begins at byte {offset}, and a Buffer can begin only at a multiple of {}. Pass the view \
             itself, or its dup",
            mem.alignment()
        );
    }
    Ok(objects::wrap_mem(Arc::new(memory::retrying(|| mem.sub_buffer(0, offset, size))?)))
}

/// Views keep the memory that they share.
fn release(this: Value) {
    object::replace::<Arc<Array>>(this, None);
}

fn is_released(this: Value) -> bool {
    matches!(object::peek::<Arc<Array>, _>(this, |_| ()), Found::Empty)
}

fn copy_from(this: Value, This(original): This<Array>) -> Result<()> {
    handles::must_be_empty::<Arc<Array>>(this)?;
    object::replace(this, Some(Arc::new(original.duplicate()?)));
    Ok(())
}
