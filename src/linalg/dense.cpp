#include "linalg/dense.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace pl::linalg {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Each diagonal entry of `matrix` is 1, -1 or 0.
MatrixXd invert_scaled(MatrixXd matrix) {
    constexpr double null = 1e-13;
    matrix.diagonal().array() += null;
    if (const Eigen::LLT<MatrixXd> cholesky(matrix); cholesky.info() == Eigen::Success) {
        return cholesky.solve(MatrixXd::Identity(matrix.rows(), matrix.cols()));
    }
    const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(matrix);
    const VectorXd inverses = eigen.eigenvalues().cwiseAbs().cwiseMax(null).cwiseInverse();
    return eigen.eigenvectors() * inverses.asDiagonal() * eigen.eigenvectors().transpose();
}

} // namespace

std::vector<Mat3> definite_inverse(const Lists& pattern, std::span<const Mat3> blocks) {
    const Eigen::Index count = pattern.size();
    MatrixXd matrix = MatrixXd::Zero(3 * count, 3 * count);
    for (Eigen::Index row = 0; row < count; ++row) {
        for (Index k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
            for (int n = 0; n < 9; ++n) {
                matrix(3 * row + n / 3, 3 * pattern.items[k] + n % 3) = blocks[k][n / 3][n % 3];
            }
        }
    }
    const VectorXd scale = matrix.diagonal().unaryExpr([](double d) { return d == 0 ? 0 : 1 / sqrt(abs(d)); });
    matrix = scale.asDiagonal() * invert_scaled(scale.asDiagonal() * matrix * scale.asDiagonal()) * scale.asDiagonal();

    std::vector<Mat3> inverse(count * count);
    for (Eigen::Index k = 0; k < count * count; ++k) {
        for (int n = 0; n < 9; ++n) {
            inverse[k][n / 3][n % 3] = matrix(3 * (k / count) + n / 3, 3 * (k % count) + n % 3);
        }
    }
    return inverse;
}

double greatest_eigenvalue(std::span<const double> diagonal, std::span<const double> beside) {
    const Eigen::Index count = std::ssize(diagonal);
    Eigen::SelfAdjointEigenSolver<MatrixXd> eigen;
    eigen.computeFromTridiagonal(VectorXd::Map(diagonal.data(), count), VectorXd::Map(beside.data(), count - 1),
                                 Eigen::EigenvaluesOnly);
    return eigen.eigenvalues()(count - 1);
}

std::pair<double, Vec3> least_eigenpair(const Mat3& matrix) {
    const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(MatrixXd::Map(&matrix.x.x, 3, 3));
    const auto vector = eigen.eigenvectors().col(0);
    return {eigen.eigenvalues()(0), {vector(0), vector(1), vector(2)}};
}

Mat6 soft_modes(const Mat6& stiffness, const Mat6& mass, double limit) {
    const auto whole = [](const Mat6& blocks) {
        MatrixXd matrix(6, 6);
        for (int n = 0; n < 9; ++n) {
            matrix(n / 3, n % 3) = blocks.first[n / 3][n % 3];
            matrix(n / 3, 3 + n % 3) = matrix(3 + n % 3, n / 3) = blocks.between[n / 3][n % 3];
            matrix(3 + n / 3, 3 + n % 3) = blocks.last[n / 3][n % 3];
        }
        return matrix;
    };
    const MatrixXd root = Eigen::SelfAdjointEigenSolver<MatrixXd>(whole(mass)).operatorInverseSqrt();
    const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(root * whole(stiffness) * root);
    const MatrixXd modes = root * eigen.eigenvectors().leftCols((eigen.eigenvalues().array() < limit).count());
    const MatrixXd sum = modes * modes.transpose();
    Mat6 found;
    for (int n = 0; n < 9; ++n) {
        found.first[n / 3][n % 3] = sum(n / 3, n % 3);
        found.between[n / 3][n % 3] = sum(n / 3, 3 + n % 3);
        found.last[n / 3][n % 3] = sum(3 + n / 3, 3 + n % 3);
    }
    return found;
}

} // namespace pl::linalg
