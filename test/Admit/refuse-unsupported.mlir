// RUN: ref-opt %s --ref-refuse-unsupported --verify-diagnostics

func.func private @declared()

func.func @ops(%x: tensor<2xi32>, %d: f64) {
  // expected-error @+1 {{'memref.alloc' op cannot be compiled}}
  %m = memref.alloc() : memref<4xf32>
  // expected-error @+1 {{'arith.scaling_truncf' op cannot be compiled}}
  %e = arith.scaling_truncf %d, %d : f64, f64 to f32
  // expected-error @+1 {{@declared is recursive, is no_inline or has no body}}
  call @declared() : () -> ()
  // expected-error @+1 {{it needs floats}}
  %s = linalg.softmax dimension(0) ins(%x : tensor<2xi32>) outs(%x : tensor<2xi32>) -> tensor<2xi32>
  return
}

func.func @types(%x: tensor<2xi32>) {
  // expected-error @+1 {{cannot be compiled with the type 'tensor<2xi4>'}}
  %n = arith.trunci %x : tensor<2xi32> to tensor<2xi4>
  // expected-error @+1 {{cannot be compiled with the type 'tensor<*xi32>'}}
  %u = tensor.cast %x : tensor<2xi32> to tensor<*xi32>
  // expected-error @+1 {{its data is sparse, missing or of the wrong length}}
  %c = arith.constant dense_resource<absent> : tensor<2xf32>
  return
}

func.func @bodies(%x: tensor<?xf32>, %holds: i1) {
  %g = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{'cf.assert' op cannot be compiled within the body of tensor.generate}}
    cf.assert %holds, "no way out"
    // expected-error @+1 {{'tensor.splat' op cannot be compiled within the body}}
    %t = tensor.splat %i : tensor<2xindex>
    // expected-error @+1 {{'tensor.dim' op cannot be compiled within the body}}
    %n = tensor.dim %x, %i : tensor<?xf32>
    tensor.yield %n : index
  } : tensor<2xindex>
  return
}

func.func @diagonal(%x: f32, %init: tensor<2x2xf32>) {
  // expected-error @+1 {{it may write only part of a result that its body does not read}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      outs(%init : tensor<2x2xf32>) {
  ^bb0(%unread: f32):
    linalg.yield %x : f32
  } -> tensor<2x2xf32>
  return
}

func.func @attributes(%i: index) {
  // expected-error @+1 {{a divisor is not positive}}
  %q = affine.apply affine_map<(i) -> (i mod 0)>(%i)
  return
}
