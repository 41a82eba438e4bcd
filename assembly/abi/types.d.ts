// For tsc, which compiles this folder into the host. AssemblyScript has these built in.
type i32 = number;
type u32 = number;
type usize = number;
