// Template: element i of the int32 or int64 vector ${name}, clamped to `most`. Only its low word is
// read, since the host allows no greater extent.

uint ${name}_at(Context c, uint i, uint most) {
  return min(WORD(c, ${name}, (${name}_offset(c) + i * ${name}_stride(c)) * ${name}_words(c)), most);
}
