// Where upstream leaves the outcome undefined, compiled code stays within its
// buffers and ends no process, and the reference reports the place.

// RUN: ref-runner %s --entry gather --input 4xi32=1,3,2000000000,-1 --expect 4xf32=20,30,30,30
// RUN: not ref-runner %s --entry gather --input 4xi32=1,3,0,0 --check 2>&1 | FileCheck %s --check-prefix=INDEX
// INDEX: 'tensor.extract' op {{.*}} from 3 {{.*}} on an axis of size 3
func.func @gather(%ids: tensor<4xi32>) -> tensor<4xf32> {
  %table = arith.constant dense<[10., 20., 30.]> : tensor<3xf32>
  %r = tensor.generate {
  ^bb0(%i: index):
    %id = tensor.extract %ids[%i] : tensor<4xi32>
    %row = arith.index_cast %id : i32 to index
    %value = tensor.extract %table[%row] : tensor<3xf32>
    tensor.yield %value : f32
  } : tensor<4xf32>
  return %r : tensor<4xf32>
}

// RUN: ref-runner %s --entry divide --no-specialize --input 3xi32=7,7,-2147483648 --input 3xi32=2,0,-1 \
// RUN:   --expect 3xi32=3,7,-2147483648
// RUN: not ref-runner %s --entry divide --input 1xi32=7 --input 1xi32=0 --check 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: 'arith.divsi' op divides by zero
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %q = arith.divsi %a, %b : tensor<?xi32>
  return %q : tensor<?xi32>
}

// RUN: ref-runner %s --entry affine_divide --input i64=7 --input i64=0 --expect i64=7
// RUN: %each_way ref-runner %s --entry affine_divide --input i64=-7 --input i64=2 --expect i64=-4
func.func @affine_divide(%a: index, %b: index) -> index {
  %q = affine.apply affine_map<(a)[b] -> (a floordiv b)>(%a)[%b]
  return %q : index
}

// RUN: not ref-runner %s --entry unused_read --no-specialize --input 0xi32=0 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: index 0 is outside an axis of size 0
func.func @unused_read(%table: tensor<?xi32>) -> tensor<2xi32> {
  %empty = tensor.empty() : tensor<2xi32>
  %read = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%empty : tensor<2xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %value = tensor.extract %table[%i] : tensor<?xi32>
    linalg.yield %value : i32
  } -> tensor<2xi32>
  %zeros = arith.subi %read, %read : tensor<2xi32>
  return %zeros : tensor<2xi32>
}
