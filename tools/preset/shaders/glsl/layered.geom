#version 450

layout(triangles, invocations = 4) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in vec3 inNormal[];
layout(location = 0) out vec3 outNormal;

layout(binding = 0) uniform UBO { mat4 viewProjection[4]; } ubo;

void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = ubo.viewProjection[gl_InvocationID] * gl_in[i].gl_Position;
        gl_Layer = gl_InvocationID;
        outNormal = inNormal[i];
        EmitVertex();
    }
    EndPrimitive();
}
