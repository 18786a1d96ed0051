// RUN: ref-runner --help | FileCheck %s --check-prefix=HELP --implicit-check-not=--x86 --implicit-check-not=--color
// HELP: --benchmark
// HELP: --threads

// RUN: not ref-runner %s --cpu pentium9 2> %t
// RUN: not ref-runner %s --threads 5000 2>> %t
// RUN: not ref-runner %s --expect f32=0 --atol=-1 2>> %t
// RUN: not ref-runner %s --reference --profile 2>> %t
// RUN: not ref-runner %s --print-after-all 2>> %t
// RUN: FileCheck %s < %t
// CHECK: unknown CPU 'pentium9'
// CHECK: 5000 threads are above the limit of 1024
// CHECK: --atol must be a finite number, 0 or more
// CHECK: the reference has no kernels
// CHECK: Unknown command line argument '--print-after-all'

// No CPU has both XOP and AVX-512, so one of the two is refused.
// RUN: %if x86_64-host %{ \
// RUN:   not sh -c "ref-runner %s --cpu bdver2 && ref-runner %s --cpu skylake-avx512" 2>&1 \
// RUN:     | FileCheck %s --check-prefix=CPU %}
// CPU: cannot run code for CPU '{{.*}}': it lacks {{.*(xop|avx512f)}}
func.func @main(%a: f32) -> f32 {
  return %a : f32
}
