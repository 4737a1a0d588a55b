//! Where an installation keeps its database and its encryption key.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use countersign_workflow::{Database, SecretKey, Settings, Workflow};
use secrecy::{ExposeSecret, SecretString};

use crate::exit::CannotOpenDatabase;

const DATABASE_FILE: &str = "countersign.db";

#[derive(clap::Args)]
pub struct Storage {
    /// The folder for the SQLite database and the encryption key
    #[arg(
        long,
        global = true,
        env = "COUNTERSIGN_DATA_DIR",
        default_value = "data",
        value_name = "DIR"
    )]
    pub data_dir: PathBuf,

    /// Use this database instead, such as postgres://user:password@host/countersign
    #[arg(
        long,
        global = true,
        env = "COUNTERSIGN_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub database_url: Option<SecretString>,
}

impl Storage {
    fn url(&self) -> Option<&str> {
        self.database_url.as_ref().map(ExposeSecret::expose_secret).filter(|url| !url.is_empty())
    }

    /// Keeps a mistyped folder from becoming a new, empty installation.
    pub fn must_exist(&self) -> Result<()> {
        ensure!(
            self.url().is_some() || self.data_dir.join(DATABASE_FILE).exists(),
            "there is no database in {}; give the server's --data-dir or --database-url",
            self.data_dir.display()
        );
        Ok(())
    }

    pub async fn open_database(&self) -> Result<Database> {
        match self.url() {
            Some(url) => Database::open(url).await,
            None => Database::open_file(&self.file(DATABASE_FILE)?).await,
        }
        .context(CannotOpenDatabase)
    }

    /// For a task that seals no secret and writes no link, and so needs none of the server's settings.
    pub async fn open_as_operator(&self) -> Result<Workflow> {
        let settings =
            Settings::new("http://localhost".parse()?, SecretKey::parse(&SecretKey::generate()?)?);
        Ok(Workflow::new(self.open_database().await?, settings))
    }

    /// The key in the data folder, which the first start makes.
    pub fn secret_key(&self) -> Result<SecretKey> {
        let path = self.file("secret.key")?;
        if !path.exists() {
            // Renamed into place, so that a crash cannot leave half a key.
            let draft = path.with_extension("new");
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let mut file = options.write(true).create(true).truncate(true).open(&draft)?;
            writeln!(file, "{}", SecretKey::generate()?.expose_secret())?;
            file.sync_all()?;
            fs::rename(draft, &path)?;
        }
        let read = || SecretKey::parse(&fs::read_to_string(&path)?.into());
        read().with_context(|| format!("cannot read the key in {}", path.display()))
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        (folder.recursive(true).create(&self.data_dir)).with_context(|| {
            format!("cannot create {}; choose another --data-dir", self.data_dir.display())
        })?;
        Ok(self.data_dir.join(name))
    }
}
