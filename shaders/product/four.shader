// Template: ${name}, four of a ${type} that has no vector of its own, and ${make}().
STRUCT(${name}) {
  ${type} x;
  ${type} y;
  ${type} z;
  ${type} w;
};

INLINED ${name} ${make}(${type} x, ${type} y, ${type} z, ${type} w) {
  ${name} four;
  four.x = x;
  four.y = y;
  four.z = z;
  four.w = w;
  return four;
}
