//! `latite eigh`, `eig` and `svd`: read a matrix, decompose it, judge the result and write it.

mod decomposition;
mod report;

use latite::{Eigen, EigenOptions, Hermitian, HermitianEigen, Svd};

use crate::batch;
use crate::prelude::*;
use decomposition::Decomposition;

#[derive(clap::Args)]
pub struct Input {
    /// The matrix: .mtx, or .npy, where three dimensions are a batch
    a: PathBuf,
    /// Write the values here, as .mtx or .npy
    #[arg(short, long, value_name = "VALUES")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct EigenArguments {
    #[command(flatten)]
    input: Input,
    /// Also find the eigenvectors, and write them here as columns
    #[arg(long, value_name = "X")]
    vectors: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct GeneralArguments {
    #[command(flatten)]
    pub eigen: EigenArguments,
    /// Do not permute and scale the matrix first, as when its small elements are only rounding errors
    #[arg(long)]
    pub no_balance: bool,
}

#[derive(clap::Args)]
pub struct SvdArguments {
    #[command(flatten)]
    input: Input,
    /// Also find the singular vectors of A = U·Σ·Vᴴ, and write them as columns
    #[arg(long, num_args = 2, value_names = ["U", "V"], action = clap::ArgAction::Set)]
    vectors: Vec<PathBuf>,
    /// Make U and V square
    #[arg(long, requires = "vectors")]
    full: bool,
}

impl Input {
    fn outputs<'a>(&'a self, vectors: &'a [PathBuf]) -> impl Iterator<Item = &'a PathBuf> {
        self.output.iter().chain(vectors)
    }

    fn paths(&self, vectors: &[PathBuf]) -> Paths {
        Paths::default().with(Role::Input, [&self.a]).with(Role::Output, self.outputs(vectors))
    }
}

impl EigenArguments {
    pub fn paths(&self) -> Paths {
        self.input.paths(self.vectors.as_slice())
    }
}

impl SvdArguments {
    pub fn paths(&self) -> Paths {
        self.input.paths(&self.vectors)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Hermitian,
    General { balances: bool },
    Singular { is_full: bool },
}

struct Job<'a> {
    common: &'a Common,
    kind: Kind,
    input: &'a Input,
    vectors: &'a [PathBuf],
}

pub fn eigen(common: &Common, kind: Kind, arguments: &EigenArguments) -> Outcome {
    Job { common, kind, input: &arguments.input, vectors: arguments.vectors.as_slice() }.run()
}

pub fn svd(common: &Common, SvdArguments { input, vectors, full }: &SvdArguments) -> Outcome {
    Job { common, kind: Kind::Singular { is_full: *full }, input, vectors }.run()
}

impl Job<'_> {
    fn run(&self) -> Outcome {
        let file = MatrixFile::open(&self.input.a)?;
        let header @ Header { rows, cols, .. } = file.header();
        if rows != cols && !matches!(self.kind, Kind::Singular { .. }) {
            return Err(self.refusal(format!(
                "it is {rows}×{cols}, and only a square matrix has eigenvalues"
            )));
        }
        if rows.min(cols) == 0 {
            return Err(self.refusal(format!("it is {rows}×{cols}, and has no elements")));
        }
        for path in self.input.outputs(self.vectors) {
            files::check_format(path, header.dimensions == 3)?;
        }
        let scalar = batch::working_type(self.common.scalar, &[header.scalar])?;
        let device = self.common.open_device(scalar)?;
        // The host holds the vectors beside the matrix.
        let limit = batch::host_limit(&device)? / (1 + self.vectors.len() as u64);
        with_scalar!(scalar, T => self.decompose(&device, &file.read::<T>(limit)?, header))
    }

    fn refusal(&self, cause: String) -> Failure {
        Failure::usage(format!("{}: {cause}", self.input.a.display()))
    }

    fn decompose<T: Scalar>(&self, device: &Device, a: &HostMatrix<T>, header: Header) -> Outcome {
        if self.kind == Kind::Hermitian {
            let roundoff = header.scalar.unit_roundoff().max(T::TYPE.unit_roundoff());
            (0..a.count).try_for_each(|matrix| self.require_hermitian(a, matrix, roundoff))?;
        }
        let (start, has_vectors) = (Instant::now(), !self.vectors.is_empty());
        let on_device = a.upload(device)?;
        let view = on_device.view();
        match self.kind {
            Kind::Hermitian => {
                let solve =
                    if has_vectors { HermitianEigen::new } else { HermitianEigen::values_only };
                let own = solve(Hermitian::from_lower(view))?;
                let found =
                    Decomposition::new(a, own.values(), &[own.vectors()], own.status()?, start);
                self.finish(device, a, found?)
            }
            Kind::General { balances } => {
                let options = EigenOptions::default().vectors(has_vectors).balance(balances);
                let own = Eigen::with_options(view, options)?;
                let found =
                    Decomposition::new(a, own.values(), &[own.vectors()], own.status()?, start);
                self.finish(device, a, found?)
            }
            Kind::Singular { is_full } => {
                let own = match has_vectors {
                    true if is_full => Svd::full(view),
                    true => Svd::new(view),
                    false => Svd::values_only(view),
                }?;
                let found =
                    Decomposition::new(a, own.values(), &[own.u(), own.v()], own.status()?, start);
                self.finish(device, a, found?)
            }
        }
    }

    /// A product such as X·D·Xᴴ is Hermitian only up to its rounding.
    fn require_hermitian<T: Scalar>(
        &self,
        a: &HostMatrix<T>,
        matrix: usize,
        roundoff: f64,
    ) -> Outcome {
        let (elements, order) = (a.nth(matrix), a.rows);
        let largest = elements.iter().map(|element| element.to_c64().norm()).fold(0.0, f64::max);
        let tolerance = 8.0 * order as f64 * roundoff * largest;
        let at = |row: usize, col: usize| elements[row + col * order].to_c64();
        let is_mirrored = |&(row, col): &(usize, usize)| {
            // A NaN or an infinity in the lower triangle gets its own status.
            !at(row, col).is_finite()
                || at(col, row).is_finite()
                    && (at(row, col) - at(col, row).conj()).norm() <= tolerance
        };
        let mut lower = (0..order).flat_map(|col| (col..order).map(move |row| (row, col)));
        let Some((row, col)) = lower.find(|element| !is_mirrored(element)) else { return Ok(()) };
        let text = |value: c64| {
            if T::TYPE.is_complex() { value.to_string() } else { value.re.to_string() }
        };
        let subject =
            if a.dimensions == 3 { format!("matrix {matrix}") } else { "the matrix".into() };
        let property = if T::TYPE.is_complex() { "Hermitian" } else { "symmetric" };
        let element = |row: usize, col: usize| {
            format!("({}, {}) is {}", row + 1, col + 1, text(at(row, col)))
        };
        let elements = if row == col {
            element(row, col)
        } else {
            format!("{} and {}", element(row, col), element(col, row))
        };
        Err(self.refusal(format!("{subject} is not {property}: counted from 1, {elements}; `latite eig` takes any square matrix")))
    }
}
