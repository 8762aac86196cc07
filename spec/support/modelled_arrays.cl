// One work-item does all the work, so that the model can follow aliased arguments.

kernel void bump(global uint *values, uint count, uint amount) {
  for (uint i = 0; i < count; i++) values[i] += amount;
}

kernel void feed(global uint *one, global uint *other, uint count) {
  for (uint i = 0; i < count; i++) other[i] += ++one[i];
}
