// 16-bit floats need no function of a compiler's runtime library, such as
// __truncsfbf2, whether or not the CPU converts them.

// DEFINE: %{compile} = ref-compile %s -o %t.o --triple
// DEFINE: %{stands-alone} = llvm-nm --undefined-only %t.o | count 0
// RUN: %{compile} x86_64-linux-gnu && %{stands-alone}
// RUN: %{compile} x86_64-linux-gnu --cpu haswell && %{stands-alone}
// RUN: %{compile} x86_64-linux-gnu --cpu znver4 && %{stands-alone}
// RUN: %{compile} aarch64-linux-gnu --cpu cortex-a53 && %{stands-alone}
// RUN: %{compile} aarch64-linux-gnu --cpu cortex-a76 && %{stands-alone}
// RUN: %{compile} armv7-linux-gnueabihf && %{stands-alone}

!h = tensor<3x3xf16>
!b = tensor<3x3xbf16>

func.func @main(%h: !h, %b: !b, %scalar: bf16, %wide: f64) -> (!h, !b, bf16, f16) {
  %0 = ref.fully_connected %h, %h {activation = #ref.activation<relu6>} : (!h, !h) -> !h
  %1 = ref.batch_matmul %b, %b : (!b, !b) -> !b
  %2 = math.tanh %0 : !h
  %3 = arith.maximumf %1, %b : !b
  %4 = arith.mulf %scalar, %scalar : bf16
  %5 = arith.truncf %wide : f64 to f16
  return %2, %3, %4, %5 : !h, !b, bf16, f16
}

// RUN: ref-compile %s --entry reduce --triple x86_64-linux-gnu --cpu haswell --emit asm -o - \
// RUN:   | not grep -E 'call.*__'
func.func @reduce(%x: tensor<3x?xbf16>, %start: tensor<3xbf16>) -> tensor<3xbf16> {
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<3x?xbf16>) outs(%start : tensor<3xbf16>) dimensions = [1]
  return %sums : tensor<3xbf16>
}

// Nor do those that are only moved: broadcast, kept across a branch, or passed on.
// DEFINE: %{moves} = ref-compile %s --entry move -o %t.o --threads 1 --triple
// RUN: %{moves} x86_64-linux-gnu && %{stands-alone}
// RUN: %{moves} x86_64-linux-gnu --cpu haswell && %{stands-alone}
// RUN: %{moves} armv7-linux-gnueabihf && %{stands-alone}
// RUN: ref-runner %s --entry move --input 3x2xbf16=1,2,4,3,5,6 --input 3xbf16=0 --input bf16=9 --input f16=7 \
// RUN:   --input i1=1 --expect 3xbf16=2,4,6 --expect 3x2xbf16=2 --expect 40xf16=7
func.func @move(%x: tensor<3x?xbf16>, %start: tensor<3xbf16>, %b: bf16, %h: f16, %flag: i1)
    -> (tensor<3xbf16>, tensor<3x?xbf16>, tensor<40xf16>) {
  %largest = linalg.reduce {arith.maximumf} ins(%x : tensor<3x?xbf16>) outs(%start : tensor<3xbf16>) dimensions = [1]
  %c0 = arith.constant 0 : index
  %chosen = scf.if %flag -> bf16 {
    %first = tensor.extract %largest[%c0] : tensor<3xbf16>
    scf.yield %first : bf16
  } else {
    scf.yield %b : bf16
  }
  %filled = linalg.fill ins(%chosen : bf16) outs(%x : tensor<3x?xbf16>) -> tensor<3x?xbf16>
  %halves = tensor.splat %h : tensor<40xf16>
  return %largest, %filled, %halves : tensor<3xbf16>, tensor<3x?xbf16>, tensor<40xf16>
}
