// Ops that other frontends emit in place of admitted ones.

// RUN: %each_way ref-runner %s --entry pack --input 3x2xf32=1,2,3,4,5,6 --expect 2x2x2x1xf32=1,3,5,9,2,4,6,9
// RUN: ref-runner %s --entry pack --no-specialize --input 3x2xf32=1,2,3,4,5,6 --expect 2x2x2x1xf32=1,3,5,9,2,4,6,9
func.func @pack(%x: tensor<?x2xf32>) -> tensor<2x2x2x1xf32> {
  %nine = arith.constant 9.0 : f32
  %empty = tensor.empty() : tensor<2x2x2x1xf32>
  %tiles = linalg.pack %x padding_value(%nine : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1]
      inner_tiles = [2, 1] into %empty : tensor<?x2xf32> -> tensor<2x2x2x1xf32>
  return %tiles : tensor<2x2x2x1xf32>
}

// RUN: %each_way ref-runner %s --entry unpack --input 2x2x2x1xf32=1,3,5,9,2,4,6,9 --expect 3x2xf32=1,2,3,4,5,6
func.func @unpack(%tiles: tensor<2x2x2x1xf32>) -> tensor<3x2xf32> {
  %empty = tensor.empty() : tensor<3x2xf32>
  %x = linalg.unpack %tiles outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %empty
      : tensor<2x2x2x1xf32> -> tensor<3x2xf32>
  return %x : tensor<3x2xf32>
}

// RUN: %each_way ref-runner %s --entry indices --input 1xi32=-7 --expect 17xi64=-5,-9,-14,-3,-3,-4,-1,2,-7,-28,-2,0,-5,-5,1,4294967289,2147483645
func.func @indices(%x: tensor<1xi32>) -> tensor<17xi64> {
  %shape = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %zero = index.constant 0
  %two = index.constant 2
  %narrow = tensor.extract %x[%zero] : tensor<1xi32>
  %i = index.casts %narrow : i32 to index
  %u = index.castu %narrow : i32 to index
  %0 = index.add %i, %two
  %1 = index.sub %i, %two
  %2 = index.mul %i, %two
  %3 = index.divs %i, %two
  %4 = index.ceildivs %i, %two
  %5 = index.floordivs %i, %two
  %6 = index.rems %i, %two
  %7 = index.maxs %i, %two
  %8 = index.maxu %i, %two
  %9 = index.shl %i, %two
  %10 = index.shrs %i, %two
  %11 = index.and %i, %two
  %12 = index.or %i, %two
  %13 = index.xor %i, %two
  %less = index.cmp slt(%i, %two)
  %14 = index.castu %less : i1 to index
  %15 = index.ceildivu %u, %two
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %u, %15 : tensor<17xindex>
  %r = arith.index_cast %all : tensor<17xindex> to tensor<17xi64>
  return %r : tensor<17xi64>
}
