// MLS-MPM as a textbook gives it: three loops, in double precision, with Eigen. It shares no code with the library.
#pragma once

#include <Eigen/Core>

#include <vector>

struct PlainParticle {
    Eigen::Vector3d x, v;
    Eigen::Matrix3d c, f;
    double volume, density, mu, lambda;

    Eigen::Matrix3d kirchhoff() const;
};

void plain_step(std::vector<PlainParticle>& particles, double cell, double step, double flip,
                const Eigen::Vector3d& gravity);
