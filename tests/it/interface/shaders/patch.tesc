#version 450
layout(vertices = 3) out;
layout(location = 0) in vec3 corner[];
layout(location = 0) out vec3 control[];
layout(location = 1) patch out float crease;

void main() {
    control[gl_InvocationID] = corner[gl_InvocationID];
    crease = corner[0].x;
    gl_TessLevelInner[0] = 2;
}
