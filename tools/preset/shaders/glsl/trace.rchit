#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

struct Vertex { vec3 pos; vec3 normal; vec2 uv; };
layout(buffer_reference, scalar) readonly buffer Vertices { Vertex v[]; };
layout(buffer_reference, scalar) readonly buffer Indices { uvec3 i[]; };
layout(push_constant) uniform Geometry { Vertices vertices; Indices indices; } geometry;
layout(location = 0) rayPayloadInEXT vec3 hitValue;
hitAttributeEXT vec2 attribs;

void main() {
    uvec3 index = geometry.indices.i[gl_PrimitiveID];
    vec3 barycentrics = vec3(1.0 - attribs.x - attribs.y, attribs);
    vec3 normal = geometry.vertices.v[index.x].normal * barycentrics.x
                + geometry.vertices.v[index.y].normal * barycentrics.y
                + geometry.vertices.v[index.z].normal * barycentrics.z;
    hitValue = vec3(abs(dot(normalize(normal), gl_WorldRayDirectionEXT)));
}
