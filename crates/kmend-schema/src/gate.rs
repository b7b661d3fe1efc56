//! Feature gates.

/// What a release later than any would be called here.
const NEVER: u8 = u8::MAX;

/// A gate's life, in minor versions. One that is older than 1.34 counts as being of 1.34.
#[derive(Clone, Copy)]
pub(crate) struct Life {
    pub(crate) known_from: u8,
    pub(crate) on_from: u8,
    pub(crate) locked_from: u8,
}

macro_rules! gates {
    ($($name:ident: $known:literal $(on $on:literal)? $(locked $locked:literal)?,)+) => {
        /// A feature gate of the API server, under its Kubernetes name.
        ///
        /// These are the gates that change a write, and that are off in at least one release that kmend knows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Gate {
            $(#[doc = concat!("The gate `", stringify!($name), "`.")] $name,)+
        }

        impl Gate {
            /// Every gate, sorted by name.
            pub const ALL: &[Gate] = &[$(Gate::$name),+];

            /// Its name, as `--feature-gates` takes it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Gate::$name => stringify!($name),)+
                }
            }

            pub(crate) const fn life(self) -> Life {
                match self {
                    $(Gate::$name => Life {
                        known_from: $known,
                        on_from: [$($on,)? NEVER][0],
                        locked_from: [$($locked,)? NEVER][0],
                    },)+
                }
            }
        }
    };
}

// The first release that has the gate, the first in which it is on by default, and the first in which it cannot be off.
gates! {
    AllowUnsafeMalformedObjectDeletion: 34 on 37,
    AtomicWriteVolumeUserFields: 37,
    AuthorizePodWebsocketUpgradeCreatePermission: 35 on 35,
    CRDObservedGenerationTracking: 35 on 36,
    CSIServiceAccountTokenSecrets: 35 on 35 locked 36,
    CSIVolumeHealth: 34,
    ClearingNominatedNodeNameAfterBinding: 34 on 35,
    ClusterTrustBundle: 34 on 37,
    ClusterTrustBundleProjection: 34 on 37,
    ComponentFlagz: 34 on 36,
    ComponentStatusz: 34 on 36,
    ConstrainedImpersonation: 35 on 36,
    ContainerRestartRules: 34 on 35,
    ContainerStopSignals: 34,
    CoordinatedLeaderElection: 34,
    CrossNamespaceVolumeDataSource: 34,
    DRAConsumableCapacity: 34 on 36,
    DRADerivedAttributes: 37,
    DRADeviceBindingConditions: 34 on 36,
    DRADeviceCompatibilityGroups: 37,
    DRADeviceTaintRules: 35 on 37,
    DRADeviceTaints: 34 on 36,
    DRAExtendedResource: 34 on 36 locked 37,
    DRAFractionalCapacityRange: 37 on 38,
    DRAListTypeAttributes: 36,
    DRANodeAllocatableResources: 36,
    DRAOptionalNodeOperations: 37,
    DRAPartitionableDevices: 34 on 36,
    DRAPartitionableDevicesType: 37,
    DRAResourceClaimGranularStatusAuthorization: 36 on 36,
    DeclarativeValidationBeta: 36 on 36,
    DeploymentReplicaSetTerminatingReplicas: 34 on 35,
    EmptyDirVolumeMode: 37,
    EnvFiles: 34 on 35,
    EvictionRequestAPI: 37,
    ExcludeAdmissionWebhookVirtualResources: 37 on 37,
    GRPCContainerProbeTLS: 37,
    GenericWorkload: 35,
    H2CContainerProbe: 37,
    HPAConfigurableTolerance: 34 on 35 locked 37,
    HPAGeneration: 37 on 37,
    HPAScaleToZero: 34 on 37,
    HostnameOverride: 34 on 35 locked 37,
    ImageVolume: 34 on 35 locked 36,
    ImageVolumeWithDigest: 35,
    InPlacePodLevelResourcesVerticalScaling: 35 on 36,
    InPlacePodVerticalScalingInitContainers: 36 on 36 locked 37,
    InPlacePodVerticalScalingSchedulerPreemption: 37,
    ManifestBasedAdmissionControlConfig: 36 on 37,
    MaxUnavailableStatefulSet: 34 on 37,
    MutableCSINodeAllocatableCount: 34 on 35 locked 36,
    MutablePodResourcesForSuspendedJobs: 35 on 36,
    MutableSchedulingDirectivesForSuspendedJobs: 35 on 36,
    MutatingAdmissionPolicy: 34 on 36,
    NodeDeclaredFeatures: 35 on 36 locked 37,
    PodCertificateRequest: 34 on 37,
    PodLevelResourcesFixDefaulting: 37 on 37,
    PodLevelResourcesFixKubeletQOSClass: 37 on 37,
    PodTopologyLabelsAdmission: 34 on 35,
    RelaxedServiceNameValidation: 34 on 36 locked 37,
    ResourceHealthStatus: 34 on 36,
    ResourceHealthStatusMessage: 36 on 36,
    RestartAllContainersOnContainerExits: 35 on 36,
    SELinuxMount: 34 on 37,
    ServiceCIDRStatusFieldWiping: 36 on 36,
    StatefulSetRecreateStrategy: 37,
    StorageVersionMigrator: 34 on 37,
    StrictIPCIDRValidation: 34 on 36,
    UserNamespacesPodSecurityStandards: 34 on 35 locked 35,
    VolumeBindMountOptions: 37,
    VolumeLimitScaling: 35 on 37,
    WorkloadWithJob: 36,
}

impl Gate {
    /// The gate of this name.
    pub fn named(name: &str) -> Option<Gate> {
        Gate::ALL.binary_search_by(|gate| gate.name().cmp(name)).ok().map(|at| Gate::ALL[at])
    }

    /// Whether kmend has the rules that hold while the gate is on. It has those of every gate that some release has on.
    pub const fn can_be_on(self) -> bool {
        self.life().on_from != NEVER
    }

    pub(crate) const fn bit(self) -> u128 {
        1 << self as u32
    }
}
